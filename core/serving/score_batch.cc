#include "core/serving/score_batch.h"

#include <algorithm>

#include "ATen/ops/zeros.h"

#include "core/base/status.h"
#include "core/base/unicode.h"
#include "core/channel/masked_sum.h"
#include "core/explain/effects.h"

namespace cleave {
namespace {

constexpr size_t kLongestId = 1024;

// The more severe status wins, so a row that can never be scored is not reported as unavailable.
int Severity(v1::RowStatus status) {
  constexpr v1::RowStatus kOrder[] = {v1::ROW_STATUS_UNAVAILABLE, v1::ROW_STATUS_UNMATCHED,
                                      v1::ROW_STATUS_INVALID};
  const auto* const found = std::ranges::find(kOrder, status);
  return found == std::end(kOrder) ? -1 : static_cast<int>(found - kOrder);
}

void Fault(v1::RowStatus status, const std::string& party, std::string_view reason,
           v1::Prediction& row) {
  if (Severity(status) > Severity(row.status())) row.set_status(status);
  row.add_parties(party);
  absl::StrAppend(row.mutable_reason(), row.reason().empty() ? "" : " ", Printable(reason));
}

// Records a fault in `row` unless `party` gave activations at index `place`.
void CheckOutcome(const std::string& party, const RowCuts& cuts, int64_t place,
                  v1::Prediction& row) {
  const v1::Outcome outcome = cuts.outcomes[place];
  if (outcome == v1::OUTCOME_ABSENT) {
    Fault(v1::ROW_STATUS_UNMATCHED, party, party + " does not hold the id.", row);
  } else if (outcome == v1::OUTCOME_OVER_RATE) {
    Fault(v1::ROW_STATUS_UNAVAILABLE, party, party + "'s grant allows fewer ids a second.", row);
  } else if (outcome == v1::OUTCOME_OVER_PEOPLE) {
    Fault(v1::ROW_STATUS_UNAVAILABLE, party, party + "'s grant allows no more people.", row);
  } else if (outcome == v1::OUTCOME_OVER_LOOKUPS) {
    Fault(v1::ROW_STATUS_UNAVAILABLE, party,
          party + "'s grant allows no more private lookups today.", row);
  } else if (outcome == v1::OUTCOME_UNFIT) {
    const auto reason = cuts.reasons.find(place);
    Fault(v1::ROW_STATUS_INVALID, party,
          reason == cuts.reasons.end() ? party + "'s row does not suit the model." : reason->second,
          row);
  }
}

std::string WhyUnavailable(const std::string& party, const absl::Status& why, bool by_application) {
  if (!by_application || why.message() == Late(party).message()) return std::string(why.message());
  return party +
         (absl::IsPermissionDenied(why) ? " does not allow this request." : " is unavailable.");
}

void AddVersion(const Member& member, const RowCuts& cuts, v1::ScoreResponse& response) {
  v1::TableVersion& table = *response.add_tables();
  table.set_party(member.name);
  table.set_dataset(member.dataset);
  table.set_version(cuts.version);
  table.set_drift(cuts.drift);
}

// A row whose id is invalid is marked so in `rows`, and gets an empty key.
std::vector<std::string> KeysOf(std::span<const Asked> asked, const TableOptions& options,
                                const Forgotten* forgotten, const std::string& self,
                                std::span<v1::Prediction> rows) {
  absl::StatusOr<IdRule> rule = IdRule::Parse(options.id_rule, options.id, options.id_key);
  // The reason has a path, and an application may be asking.
  if (!rule.ok()) rule = Invalid(self, " cannot read the key of its id rule.");
  std::vector<std::string> keys(asked.size());
  for (size_t i = 0; i < asked.size(); ++i) {
    rows[i].set_id(asked[i].id);
    absl::StatusOr<std::string> key = Invalid("the id has over ", kLongestId, " bytes.");
    if (asked[i].id.size() <= kLongestId)
      key = rule.ok() ? rule->KeyOf(asked[i].id) : rule.status();
    keys[i] = key.value_or("");
    if (!key.ok()) Fault(v1::ROW_STATUS_INVALID, self, key.status().message(), rows[i]);
    if (key.ok() && forgotten != nullptr && forgotten->Has(*key, asked[i].id))
      Fault(v1::ROW_STATUS_UNMATCHED, self, self + " does not hold the id.", rows[i]);
  }
  return keys;
}

RowCuts OwnCuts(const Part& part, std::span<const Asked> asked, std::vector<std::string> keys,
                const TableOptions& options, const absl::StatusOr<LiveTable*>& table,
                std::span<v1::Prediction> rows) {
  const Bottom& bottom = part.bottom.value();
  const std::string& self = part.top.value().members[part.top.value().leader].name;
  std::vector<int64_t> times;
  for (size_t i = 0; i < asked.size(); ++i) {
    if (asked[i].features) keys[i].clear();
    times.push_back(asked[i].time);
  }
  RowCuts cuts =
      table.ok() ? (*table)->Look(keys, times) : RowCuts(std::ssize(keys), bottom.width());
  for (int64_t i = 0; i < std::ssize(asked); ++i) {
    if (!rows[i].parties().empty()) continue;
    if (const std::optional<Record>& features = asked[i].features) {
      const absl::StatusOr<at::Tensor> cut = RecordCut(bottom, *features, options);
      if (cut.ok()) cuts.values[i].copy_((*cut)[0]);
      if (!cut.ok()) Fault(v1::ROW_STATUS_INVALID, self, cut.status().message(), rows[i]);
    } else if (table.ok()) {
      CheckOutcome(self, cuts, i, rows[i]);
    } else {
      Fault(v1::ROW_STATUS_UNAVAILABLE, self,
            asked[i].by_application
                ? self + " cannot read its table."
                : PeerMessage(table.status()).value_or(self + " cannot read its table."),
            rows[i]);
    }
  }
  return cuts;
}

}  // namespace

absl::Status Late(const std::string& party) {
  return Blame(party, absl::DeadlineExceededError(party + " did not answer in time."));
}

ScoreBatch::ScoreBatch(const Part& part, std::span<const Asked> rows, const TableOptions& options,
                       const absl::StatusOr<LiveTable*>& table, const Forgotten* forgotten)
    : part_(part), rows_(rows.size()), places_(rows.size(), -1) {
  const Top& top = part.top.value();
  std::vector<std::string> keys =
      KeysOf(rows, options, forgotten, top.members[top.leader].name, rows_);
  if (part.bottom) {
    own_table_ = OwnCuts(part, rows, keys, options, table, rows_);
    own_cuts_ = std::move(own_table_->values);
  }
  Shape open;
  for (int64_t i = 0; i < std::ssize(rows); ++i) {
    if (!rows_[i].parties().empty()) continue;
    places_[i] = std::ssize(open);
    open.push_back(i);
    if (rows[i].reasons > 0) {
      Explained& explained = explained_[places_[i]] = {rows[i].reasons};
      if (const std::optional<Record>& features = rows[i].features; part.bottom) {
        explained.input = features ? RecordInput(*part.bottom, *features, options).value()
                                   : (*table)->InputOf(keys[i], rows[i].time);
      }
    }
    keys_.push_back(std::move(keys[i]));
    times_.push_back(rows[i].time);
    by_application_.push_back(rows[i].by_application);
  }
  if (part.bottom && open.size() < rows.size()) {
    own_cuts_ = own_cuts_.index_select(0, IndexTensor(open));
  }
  for (const Member& member : top.Partners()) partners_.push_back({member, Late(member.name)});
}

void ScoreBatch::Take(size_t partner, const absl::StatusOr<RowCuts>& answer) {
  partners_[partner].answer = answer;
  scored_.reset();
}

absl::Status ScoreBatch::Score() {
  const Top& top = part_.top.value();
  std::vector<at::Tensor> cuts;
  cuts.reserve(partners_.size() + 1);
  std::vector<std::string_view> masked;
  for (const auto& [member, answer] : partners_) {
    cuts.push_back(answer.ok() ? answer->values
                               : at::zeros({std::ssize(keys_), part_.ArrivingWidth(member)}));
    if (answer.ok() && !answer->masked.empty()) masked.emplace_back(answer->masked);
  }
  if (!masked.empty() && masked.size() == cuts.size()) {
    cuts[0] = SumOfMasked(masked, cuts[0].size(0), cuts[0].size(1));
    unmasked_ = cuts[0].isfinite().all(1);
    cuts[0].nan_to_num_();
  }
  partners_cuts_ = cuts;
  if (part_.bottom) cuts.insert(cuts.begin() + static_cast<ptrdiff_t>(top.leader), own_cuts_);
  ABSL_ASSIGN_OR_RETURN(output_, top.Output(std::move(cuts)));
  scored_.emplace(top, top.Scores(output_));
  if (AllFinite(output_)) output_.reset();
  return absl::OkStatus();
}

void ScoreBatch::Judge(int64_t place, bool allow_partial, v1::Prediction& row) const {
  for (const auto& [member, answer] : partners_) {
    if (answer.ok()) {
      CheckOutcome(member.name, *answer, place, row);
    } else {
      Fault(v1::ROW_STATUS_UNAVAILABLE, member.name,
            WhyUnavailable(member.name, answer.status(), by_application_[place]), row);
    }
  }
  const bool has_features = part_.bottom || row.parties_size() < std::ssize(partners_);
  if (!row.parties().empty() &&
      (!allow_partial || !has_features || row.status() == v1::ROW_STATUS_INVALID)) {
    return;
  }
  const Top& top = part_.top.value();
  if (unmasked_.defined() && !unmasked_[place].is_nonzero()) {
    Fault(v1::ROW_STATUS_UNAVAILABLE, top.members[top.leader].name,
          "the partners' masks do not cancel.", row);
    return;
  }
  if (output_.defined() && !AllFinite(output_[place])) {
    Fault(v1::ROW_STATUS_INVALID, top.members[top.leader].name, "the score is not finite.", row);
    return;
  }
  row.set_status(row.parties().empty() ? v1::ROW_STATUS_OK : v1::ROW_STATUS_PARTIAL);
  scored_.value().Fill(place, row);
}

absl::StatusOr<v1::Explanation> ScoreBatch::Explain(int64_t place, const Explained& row) const {
  std::vector<at::Tensor> cuts;
  std::vector<Contributions> contributions(partners_.size());
  for (size_t i = 0; i < partners_.size(); ++i) {
    cuts.push_back(partners_cuts_[i].narrow(0, place, 1));
    const absl::StatusOr<RowCuts>& answer = partners_[i].answer;
    if (!answer.ok() || answer->outcomes[place] != v1::OUTCOME_CUT ||
        answer->contributions.columns.empty())
      continue;
    contributions[i] = {answer->contributions.columns,
                        answer->contributions.values.narrow(0, place, 1)};
  }
  ABSL_ASSIGN_OR_RETURN(const Effects effects, Effects::Of(part_, row.input, cuts, contributions));
  return effects.ExplanationOf(0, row.reasons);
}

absl::Status ScoreBatch::Answer(size_t first, size_t count, bool allow_partial,
                                v1::ScoreResponse& response) {
  if (!scored_ && !keys_.empty()) ABSL_RETURN_IF_ERROR(Score());
  for (size_t i = first; i < first + count; ++i) {
    v1::Prediction& row = *response.add_rows() = rows_[i];
    if (places_[i] >= 0) Judge(places_[i], allow_partial, row);
    const auto explained = explained_.find(places_[i]);
    if (explained == explained_.end() ||
        row.prediction_case() == v1::Prediction::PREDICTION_NOT_SET)
      continue;
    ABSL_ASSIGN_OR_RETURN(*row.mutable_explanation(), Explain(places_[i], explained->second));
  }
  const Top& top = part_.top.value();
  if (own_table_ && !own_table_->version.empty())
    AddVersion(top.members[top.leader], *own_table_, response);
  for (const auto& [member, answer] : partners_) {
    if (answer.ok()) AddVersion(member, *answer, response);
  }
  return absl::OkStatus();
}

}  // namespace cleave
