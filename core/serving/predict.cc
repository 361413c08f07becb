#include "core/serving/predict.h"

#include <numeric>
#include <utility>

#include "ATen/ops/arange.h"

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/channel/channel.h"
#include "core/data/events/own_rows.h"
#include "core/data/names.h"
#include "core/explain/effects.h"
#include "core/link/frames.h"
#include "core/serving/drift.h"
#include "core/session/handshake.h"
#include "core/train/inference.h"
#include "core/train/split/split_exchange.h"

namespace cleave {
namespace {

absl::StatusOr<Input> InputToPredict(const Bottom& bottom, const Dataset& dataset, const Rows& rows,
                                     const BadRow& bad, BottomRunner* workers) {
  // A scorecard is only a lookup, and under `cut_noise` the daemon computes each row alone.
  if (workers == nullptr || bottom.bands || bottom.protection.cut_noise > 0)
    return Input::Of(bottom.preprocessing, dataset, rows, bad);
  return workers->Prepare(bottom.preprocessing, dataset, rows, bad);
}

// Explains the next batch of rows, whose activations are `merged`, and appends to `explanations`.
absl::Status ExplainBatch(Links partners, const Part& part, const Input& input,
                          const std::vector<at::Tensor>& merged, int64_t reasons,
                          std::vector<v1::Explanation>& explanations) {
  const std::vector<at::Tensor> cuts = PartnersCuts(part.top.value(), merged);
  const int64_t rows = merged[0].size(0);
  std::vector<Contributions> contributions(partners.size());
  for (size_t i = 0; i < partners.size(); ++i) {
    if (!partners[i]->PeerHas(kColumnReasons)) continue;
    ABSL_ASSIGN_OR_RETURN(const Frame frame, Await(*partners[i], Frame::kContributions));
    ABSL_ASSIGN_OR_RETURN(
        contributions[i],
        Contributions::Decode(*partners[i], frame.contributions(), rows, cuts[i].size(1)));
  }
  const int64_t first = std::ssize(explanations);
  const Value x = part.bottom ? input.Select(at::arange(first, first + rows, at::kLong)) : Value();
  ABSL_ASSIGN_OR_RETURN(const Effects effects, Effects::Of(part, x, cuts, contributions));
  for (int64_t row = 0; row < rows; ++row)
    explanations.push_back(effects.ExplanationOf(row, reasons));
  return absl::OkStatus();
}

absl::Status AwaitDrift(Links partners, const Top& top, Predictions& predictions) {
  for (size_t i = 0; i < partners.size(); ++i) {
    v1::PartyDrift& drift = *predictions.drift.Add();
    drift.set_party(top.Partner(i).name);
    drift.set_dataset(top.Partner(i).dataset);
    if (!partners[i]->PeerHas(kDrift)) continue;
    ABSL_ASSIGN_OR_RETURN(const int64_t state,
                          AwaitNumber(*partners[i], Frame::kDrift, 0, v1::DriftState_MAX));
    drift.set_state(static_cast<v1::DriftState>(state));
  }
  return absl::OkStatus();
}

// Empty unless a partner has a table of events.
absl::StatusOr<std::vector<int64_t>> TimesToPredictAt(const Top& top, const Dataset& dataset,
                                                      std::optional<int64_t> as_of) {
  if (std::ranges::none_of(top.members, &Member::events)) return std::vector<int64_t>();
  if (as_of || top.as_of == kAsOfNow)
    return std::vector(dataset.table().rows(), as_of.value_or(NowMillis()));
  if (FindName(dataset.table().names(), top.as_of))
    return ReadAsOf(dataset, top.as_of, dataset.rows_by_key(), "as_of");
  return Invalid(dataset.table().path().string(), " has no column ", Quoted(top.as_of),
                 ", from which the model takes each ",
                 "row's time. Add it. For predict, --as-of can give one time for all instead.");
}

}  // namespace

absl::StatusOr<Dataset> RowsToPredict(const Part& part, const Dataset& table,
                                      std::optional<int64_t> as_of) {
  const Top& top = part.top.value();
  ABSL_ASSIGN_OR_RETURN(std::shared_ptr<const EventSummariser> events,
                        part.bottom ? part.bottom->SummariserFor(table) : nullptr);
  if (table.timeline() == nullptr) return table;
  if (!events) {
    ABSL_ASSIGN_OR_RETURN(events, EventSummariser::Of(table, {}));
  }
  const std::string column = as_of || top.as_of.empty() ? std::string(kAsOfNow) : top.as_of;
  // With one time for all, a person's rows may have several labels.
  return SummariseOwnRows(*events, column, as_of.value_or(NowMillis()),
                          std::array{as_of ? "" : top.label, column});
}

absl::StatusOr<Predictions> LeadPrediction(Links partners, const Part& part, const Dataset& dataset,
                                           AlignmentCache& alignments, int64_t reasons,
                                           std::optional<int64_t> as_of, BottomRunner* workers) {
  const Top& top = part.top.value();
  Predictions predictions = {.notes = dataset.notes()};
  std::vector<std::string>& notes = predictions.notes;
  ABSL_ASSIGN_OR_RETURN(std::vector<int64_t> times, TimesToPredictAt(top, dataset, as_of));
  if (part.bottom) {
    ABSL_RETURN_IF_ERROR(part.bottom->preprocessing.CheckColumns(dataset));
    std::ranges::move(part.bottom->preprocessing.NotesOn(dataset), std::back_inserter(notes));
  }
  std::vector<v1::Invitation> invitations;
  std::vector<std::string> sources;
  for (const Member& partner : top.Partners()) {
    v1::Invitation& invitation = invitations.emplace_back();
    invitation.set_job_id(part.job_id);
    invitation.mutable_predict()->set_dataset(sources.emplace_back(partner.dataset));
    invitation.mutable_predict()->set_reasons(reasons > 0);
  }
  ABSL_RETURN_IF_ERROR(Invite(top.members[top.leader].name, partners, invitations));
  ABSL_RETURN_IF_ERROR(AwaitDrift(partners, top, predictions));
  const AlignContext context = {alignments, [](int64_t, int64_t) {},
                                [&](const std::string& note) { notes.push_back(note); }};
  ABSL_ASSIGN_OR_RETURN(Alignment alignment,
                        LeadAlignment(partners, sources, dataset, dataset.rows_by_key(), context));
  alignment.times = std::move(times);
  for (const Member& member : top.members) {
    if (member.events) alignment.partners_with_events.push_back(member.name);
  }
  ABSL_RETURN_IF_ERROR(SendSplit(partners, {.test = alignment.rows}, alignment, alignment));

  Input input;
  if (part.bottom) {
    ABSL_ASSIGN_OR_RETURN(input,
                          InputToPredict(*part.bottom, dataset, alignment.rows, nullptr, workers));
  }
  ABSL_ASSIGN_OR_RETURN(
      const std::unique_ptr<CutReceiver> receiver,
      ChannelFor(part.encryption).OpenReceiver(partners, part, kScoringBatchRows));
  const auto explain = [&](const std::vector<at::Tensor>& cuts) {
    return reasons > 0
               ? ExplainBatch(partners, part, input, cuts, reasons, predictions.explanations)
               : absl::OkStatus();
  };
  ABSL_ASSIGN_OR_RETURN(
      const at::Tensor output,
      LeadScoring(*receiver, part, input, std::ssize(alignment.rows), kExactWire, explain));
  if (!AllFinite(output)) {
    return Invalid(dataset.table().path().string(), ": the model's output is not finite for some ",
                   "rows. Look for values far outside those that it was trained on.");
  }
  predictions.rows = std::move(alignment.rows);
  predictions.scores = top.Scores(output);
  predictions.counts = alignment.counts;
  return predictions;
}

absl::Status PartnerPrediction(Link& leader, const Part& part, const Dataset& table,
                               const RowNoise& noise, const PeerSigner& signer,
                               const AlignContext& context,
                               const std::function<absl::Status(int64_t rows)>& aligned,
                               const PredictionTerms& terms) {
  const Bottom& bottom = part.bottom.value();
  ABSL_RETURN_IF_ERROR(CheckOneRowPerId(table));
  ABSL_ASSIGN_OR_RETURN(const std::shared_ptr<const EventSummariser> events,
                        bottom.SummariserFor(table));
  if (!events) ABSL_RETURN_IF_ERROR(bottom.preprocessing.CheckColumns(table));
  for (const std::string& note : bottom.preprocessing.NotesOn(table)) context.note(note);
  if (leader.PeerHas(kDrift))
    ABSL_RETURN_IF_ERROR(SendNumber(leader, Frame::kDrift, StateForLeader(bottom, terms.drift)));
  ABSL_ASSIGN_OR_RETURN(const Alignment alignment, PartnerAlignment(leader, table, context));
  ABSL_ASSIGN_OR_RETURN(Split split, AwaitSplit(leader, alignment, alignment));
  ABSL_RETURN_IF_ERROR(
      AcceptTimes(leader, events ? split.test.size() : 0, terms.rounding, split.times));
  ABSL_ASSIGN_OR_RETURN(const Dataset dataset,
                        events ? events->At(split.test, split.times) : table);
  Rows rows = split.test;
  if (events) std::iota(rows.begin(), rows.end(), 0);
  ABSL_ASSIGN_OR_RETURN(
      const Input input,
      InputToPredict(bottom, dataset, rows, BadRowsUnder(bottom.protection, context.note),
                     terms.workers));
  if (terms.release) ABSL_RETURN_IF_ERROR(terms.release(split.test, split.times));
  ABSL_RETURN_IF_ERROR(aligned(CountDistinct(split.test)));
  ABSL_ASSIGN_OR_RETURN(
      const std::unique_ptr<CutSender> sender,
      ChannelFor(part.encryption).OpenSender(leader, part, kScoringBatchRows, signer));
  const auto cover = [&](const at::Tensor& cut, const Value& x, int64_t start) {
    return noise.Cover(bottom.protection.cut_noise > 0 ? bottom.CutRowByRow(x) : cut, x, dataset,
                       std::span(rows).subspan(start, cut.size(0)));
  };
  std::function send_contributions = [&](const Value& x) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(const Contributions contributions,
                          terms.contribute == Contribute::kColumns
                              ? Contributions::ForLeader(bottom, x)
                              : Contributions());
    Frame frame;
    *frame.mutable_contributions() = contributions.Encode();
    return leader.Send(frame);
  };
  if (terms.contribute == Contribute::kNotAsked) send_contributions = nullptr;
  return PartnerScoring(*sender, part, input, std::ssize(split.test), kExactWire, cover,
                        send_contributions);
}

}  // namespace cleave
