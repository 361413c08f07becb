#include "server/leader/partner_calls.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "core/align/alignment_store.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/data/sources/remote.h"
#include "core/explain/effects.h"
#include "core/serving/drift.h"
#include "core/serving/evaluation.h"
#include "core/session/describe.h"
#include "core/train/check.h"
#include "core/views/drift.h"
#include "server/leader/submission.h"
#include "server/transport/dial.h"

namespace cleave {
namespace {

// A finished model, and the leader's table that it is to score.
struct TableScorer {
  absl::StatusOr<Predictions> Run(const PartyFolder& party, const JobManager& jobs,
                                  const std::stop_token& stop, int64_t reasons = 0) const {
    std::vector<Card> cards;
    for (const Member& partner : top().Partners()) {
      ABSL_ASSIGN_OR_RETURN(cards.emplace_back(), PartnerCard(party, partner.name));
    }
    AlignmentStore alignments(party.database());
    absl::StatusOr<Predictions> predictions;
    const std::shared_ptr<BottomRunner> workers = jobs.WorkersToPredict(stop);
    ABSL_RETURN_IF_ERROR(WithPartners(party, cards, stop, [&](Links links) {
      predictions = LeadPrediction(links, part, dataset, alignments, reasons, as_of, workers.get());
      return jobs.Explain(predictions.status());
    }));
    if (part.bottom) {
      v1::PartyDrift& own = *predictions->drift.Add() = DriftOfTable(*part.bottom, table);
      own.set_party(party.name());
    }
    if (strict) ABSL_RETURN_IF_ERROR(CheckSteady(predictions->drift));
    if (!snapshot_note.empty()) predictions->notes.push_back(snapshot_note);
    return predictions;
  }

  const Top& top() const { return part.top.value(); }

  Part part;
  // As it was registered, and its rows to score.
  Dataset table;
  Dataset dataset;
  std::optional<int64_t> as_of;
  bool strict;
  std::string snapshot_note;
};

// Empty unless the dataset is a snapshot that is never renewed for scoring.
absl::StatusOr<std::string> SnapshotNote(const DatasetStore& store, const std::string& name) {
  ABSL_ASSIGN_OR_RETURN(const DatasetSource source, store.Source(name));
  if (!IsRemote(source.file) || source.options.refresh != absl::InfiniteDuration()) return "";
  return absl::StrCat(name, " is read from its snapshot of ",
                      TimeText(store.snapshots().TimeOf(source)),
                      ". To renew that, add the dataset again, with or without --refresh.");
}

absl::StatusOr<TableScorer> TableScorerFor(const PartyFolder& party, const JobManager& jobs,
                                           const v1::Deployment& use, std::string_view purpose,
                                           bool strict, const std::string& time = "") {
  ABSL_ASSIGN_OR_RETURN(Part part, PartInUse(party, jobs, use, purpose));
  const Top& top = part.top.value();
  std::optional<int64_t> as_of;
  if (!time.empty()) {
    if (top.as_of.empty()) return Invalid("--as-of: this model has no events. Remove it.");
    ABSL_ASSIGN_OR_RETURN(as_of, At("--as-of", ParseAsOf(time)));
  }
  const std::string name = top.members[top.leader].dataset;
  ABSL_ASSIGN_OR_RETURN(Dataset table, party.datasets().Read(name));
  ABSL_ASSIGN_OR_RETURN(Dataset dataset, RowsToPredict(part, table, as_of));
  ABSL_ASSIGN_OR_RETURN(std::string note, SnapshotNote(party.datasets(), name));
  return TableScorer{std::move(part), std::move(table), std::move(dataset),
                     as_of,           strict,           std::move(note)};
}

template <typename Request>
v1::Deployment UseIn(const Request& request) {
  v1::Deployment use;
  use.set_job_id(request.job_id());
  *use.mutable_datasets() = request.datasets();
  if (request.has_threshold()) use.set_threshold(request.threshold());
  return use;
}

}  // namespace

absl::StatusOr<v1::CheckJobResponse> RunCheck(const PartyFolder& party, const JobManager& jobs,
                                              const v1::CheckJobRequest& request,
                                              const std::stop_token& stop) {
  ABSL_ASSIGN_OR_RETURN(const Submission checked,
                        At(request.file_name(), CheckSubmission(party, request.job(), false)));
  ABSL_ASSIGN_OR_RETURN(const LeaderInputs inputs,
                        At(request.file_name(), ReadInputs(party, checked.job, {})));
  absl::StatusOr<v1::CheckJobResponse> response;
  const absl::Status outcome = WithPartners(party, checked.partners, stop, [&](Links links) {
    response = LeadCheck(links, checked.job, inputs.data, inputs.start);
    return jobs.Explain(response.status());
  });
  ABSL_RETURN_IF_ERROR(IsBadInput(outcome) ? At(request.file_name(), outcome) : outcome);
  const int64_t width = response->input_widths(static_cast<int>(checked.job.leader));
  ABSL_RETURN_IF_ERROR(At(request.file_name(), CheckOwnWorkers(party, checked.job, width)));
  return response;
}

absl::StatusOr<v1::Offer> FetchOffer(const PartyFolder& party, const std::string& peer,
                                     const std::stop_token& stop) {
  ABSL_ASSIGN_OR_RETURN(const Card card, PartnerCard(party, peer));
  v1::Offer offer;
  ABSL_RETURN_IF_ERROR(WithPartners(party, {&card, 1}, stop, [&](Links links) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(offer, AskOffer(party.name(), *links[0]));
    return EndEchoes(*links[0]);
  }));
  return offer;
}

absl::StatusOr<PredictionRows> RunPrediction(const PartyFolder& party, const JobManager& jobs,
                                             const v1::PredictRequest& request,
                                             const std::stop_token& stop) {
  const DeviceScope compute = jobs.Compute();
  ABSL_ASSIGN_OR_RETURN(const TableScorer scorer,
                        TableScorerFor(party, jobs, UseIn(request), "predict with",
                                       request.strict(), request.as_of()));
  ABSL_ASSIGN_OR_RETURN(const v1::SplitIds split, request.with_split()
                                                      ? party.jobs().LoadSplit(request.job_id())
                                                      : v1::SplitIds());
  ABSL_RETURN_IF_ERROR(CheckExplainable(scorer.part, request.reasons()));
  ABSL_ASSIGN_OR_RETURN(Predictions predictions, scorer.Run(party, jobs, stop, request.reasons()));
  return PredictionRows(scorer.dataset, scorer.top(), std::move(predictions), split);
}

absl::StatusOr<v1::EvaluateResponse> RunEvaluation(const PartyFolder& party, const JobManager& jobs,
                                                   const v1::EvaluateRequest& request,
                                                   const std::stop_token& stop) {
  const DeviceScope compute = jobs.Compute();
  ABSL_ASSIGN_OR_RETURN(const TableScorer scorer,
                        TableScorerFor(party, jobs, UseIn(request), "evaluate", request.strict()));
  const Top& top = scorer.top();
  ABSL_ASSIGN_OR_RETURN(const size_t label, scorer.dataset.Find(top.label, "the model's label"));
  ABSL_ASSIGN_OR_RETURN(const Labels labels,
                        ReadKnownLabels(scorer.dataset.table().column(label), top.classes));
  ABSL_ASSIGN_OR_RETURN(const v1::Job job, jobs.Get(request.job_id()));
  ABSL_ASSIGN_OR_RETURN(const v1::SplitIds split, party.jobs().LoadSplit(request.job_id()));
  ABSL_ASSIGN_OR_RETURN(const Predictions predictions, scorer.Run(party, jobs, stop));
  return Evaluate(top, predictions, labels, job.findings(), SavedSplit(scorer.dataset, split));
}

absl::StatusOr<v1::CheckDriftResponse> RunTableDrift(const PartyFolder& party,
                                                     const JobManager& jobs,
                                                     const v1::Deployment& use,
                                                     const std::stop_token& stop) {
  const DeviceScope compute = jobs.Compute();
  ABSL_ASSIGN_OR_RETURN(const TableScorer scorer, TableScorerFor(party, jobs, use, "check", false));
  ABSL_ASSIGN_OR_RETURN(const v1::Job job, jobs.Get(use.job_id()));
  ABSL_ASSIGN_OR_RETURN(const Predictions predictions, scorer.Run(party, jobs, stop));
  v1::CheckDriftResponse found;
  found.set_job_id(use.job_id());
  *found.mutable_data_drift() = predictions.drift;
  *found.mutable_scores() = DriftOfScores(job, ScoreValues(predictions.scores));
  return found;
}

}  // namespace cleave
