#include "core/serving/live_table.h"

#include <numeric>
#include <utility>

#include "absl/strings/escaping.h"

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/channel/cut_channel.h"
#include "core/data/names.h"
#include "core/explain/columns.h"
#include "core/serving/drift.h"

namespace cleave {
namespace {

absl::StatusOr<at::Tensor> FiniteCut(const Bottom& bottom, const absl::StatusOr<Value>& x) {
  ABSL_RETURN_IF_ERROR(x.status());
  ABSL_ASSIGN_OR_RETURN(at::Tensor cut, bottom.Cut(*x));
  cut = cut.to(at::kCPU, at::kFloat);
  if (AllFinite(cut)) return cut;
  return Invalid("its values are far outside those that the model was trained on.");
}

std::string Unfit(const absl::Status& why) {
  return PeerMessage(why).value_or("its row does not suit the model.");
}

}  // namespace

absl::Status LiveTable::Preprocess() {
  const Bottom& bottom = part_->bottom.value();
  Rows all(dataset_.table().rows());
  std::iota(all.begin(), all.end(), 0);
  const auto set_aside = [&](int64_t row, const absl::Status& why) {
    // As in BadRowsUnder.
    if (bottom.protection.cut_noise == 0) unfit_.try_emplace(row, Unfit(why));
    return absl::OkStatus();
  };
  ABSL_ASSIGN_OR_RETURN(Value values, bottom.preprocessing.Apply(dataset_, all, set_aside));
  input_ = Input(std::move(values));
  return absl::OkStatus();
}

absl::StatusOr<LiveTable> LiveTable::Of(const Part& part, Dataset dataset, const Key& secret) {
  const Bottom& bottom = part.bottom.value();
  LiveTable table(part, std::move(dataset), {part, secret});
  ABSL_ASSIGN_OR_RETURN(table.events_, bottom.SummariserFor(table.dataset_));
  if (!table.events_) ABSL_RETURN_IF_ERROR(table.Preprocess());
  table.drift_ = DriftOfTable(bottom, table.dataset_);
  const Key keyed = secret.Fold("table version").Fold(AsChars(table.dataset_.Fingerprint()));
  table.version_ = absl::BytesToHexString(AsChars(keyed.bytes()).substr(0, 8));
  return table;
}

std::span<const int64_t> LiveTable::RowsOf(std::string_view key) const {
  const std::span<const int64_t> rows = dataset_.RowsOf(key);
  const auto forgotten = [&](int64_t row) { return forgotten_->Has(dataset_, row); };
  return forgotten_ && std::ranges::any_of(rows, forgotten) ? rows.first(0) : rows;
}

absl::StatusOr<at::Tensor> LiveTable::CutsOf(const Rows& rows) const {
  const Value x = input_.Select(IndexTensor(rows));
  const Bottom& bottom = part_->bottom.value();
  ABSL_ASSIGN_OR_RETURN(at::Tensor cut, bottom.protection.cut_noise > 0 ? bottom.CutRowByRow(x)
                                                                        : FiniteCut(bottom, x));
  cut = noise_.Cover(cut, x, dataset_, rows);
  if (!part_->top && part_->encryption.traits().encrypts) {
    ABSL_RETURN_IF_ERROR(CheckEncryptable(Plain(cut)));
  }
  return cut;
}

absl::StatusOr<LiveTable> LiveTable::Summarise(std::span<const std::string> keys,
                                               std::span<const int64_t> times,
                                               const Shape& places) const {
  Rows rows;
  std::vector<int64_t> own_times;
  for (const int64_t place : places) {
    rows.push_back(dataset_.RowsOf(keys[place])[0]);
    own_times.push_back(times[place]);
  }
  ABSL_ASSIGN_OR_RETURN(Dataset summaries, events_->At(rows, own_times));
  LiveTable table(*part_, std::move(summaries), noise_);
  ABSL_RETURN_IF_ERROR(table.Preprocess());
  return table;
}

void LiveTable::Fill(const Shape& places, const Rows& rows, RowCuts& cuts) const {
  const bool all_fit =
      std::ranges::none_of(rows, [&](int64_t row) { return unfit_.contains(row); });
  if (const absl::StatusOr<at::Tensor> all = all_fit ? CutsOf(rows) : absl::UnknownError("");
      all.ok()) {
    cuts.values = rows.size() == cuts.outcomes.size()
                      ? *all
                      : cuts.values.index_copy_(0, IndexTensor(places), *all);
    for (const int64_t place : places) cuts.outcomes[place] = v1::OUTCOME_CUT;
    return;
  }
  for (size_t i = 0; i < rows.size(); ++i) {
    if (const auto unfit = unfit_.find(rows[i]); unfit != unfit_.end()) {
      cuts.reasons[places[i]] = unfit->second;
    } else if (const absl::StatusOr<at::Tensor> one = CutsOf({rows[i]}); one.ok()) {
      cuts.values[places[i]].copy_((*one)[0]);
      cuts.outcomes[places[i]] = v1::OUTCOME_CUT;
    } else {
      cuts.reasons[places[i]] = Unfit(one.status());
    }
  }
}

RowCuts LiveTable::Look(std::span<const std::string> keys, std::span<const int64_t> times) const {
  RowCuts cuts(std::ssize(keys), part_->bottom.value().width());
  cuts.version = version_;
  cuts.drift = StateForLeader(part_->bottom.value(), drift_.state());
  Shape places;
  Rows rows;
  for (int64_t i = 0; i < std::ssize(keys); ++i) {
    const std::span<const int64_t> own = RowsOf(keys[i]);
    if (own.empty()) continue;
    cuts.outcomes[i] = v1::OUTCOME_UNFIT;
    if (own.size() > 1) {
      cuts.reasons[i] = absl::StrCat("the table has ", Counted(std::ssize(own), "row"),
                                     " of this id. Give the features with the request.");
    } else {
      places.push_back(i);
      rows.push_back(events_ ? std::ssize(rows) : own[0]);
    }
  }
  if (rows.empty()) return cuts;
  if (!events_) {
    Fill(places, rows, cuts);
  } else if (const absl::StatusOr<LiveTable> summaries = Summarise(keys, times, places);
             summaries.ok()) {
    summaries->Fill(places, rows, cuts);
  }
  return cuts;
}

absl::StatusOr<Value> LiveTable::InputAt(std::span<const std::string> keys,
                                         std::span<const int64_t> times,
                                         const Shape& places) const {
  Rows rows;
  for (const int64_t place : places)
    rows.push_back(events_ ? std::ssize(rows) : dataset_.RowsOf(keys[place])[0]);
  if (!events_) return input_.Select(IndexTensor(rows));
  ABSL_ASSIGN_OR_RETURN(const LiveTable summaries, Summarise(keys, times, places));
  return summaries.input_.Select(IndexTensor(rows));
}

Value LiveTable::InputOf(const std::string& key, int64_t time) const {
  return InputAt({&key, 1}, {&time, 1}, {0}).value();
}

absl::StatusOr<Contributions> LiveTable::ContributionsTo(std::span<const std::string> keys,
                                                         std::span<const int64_t> times,
                                                         const RowCuts& cuts) const {
  Shape places;
  for (int64_t i = 0; i < std::ssize(keys); ++i) {
    if (cuts.outcomes[i] == v1::OUTCOME_CUT) places.push_back(i);
  }
  if (places.empty()) return Contributions();
  ABSL_ASSIGN_OR_RETURN(const Value input, InputAt(keys, times, places));
  ABSL_ASSIGN_OR_RETURN(Contributions found,
                        Contributions::ForLeader(part_->bottom.value(), input));
  found.values =
      found.values.new_zeros({std::ssize(keys), found.values.size(1), found.values.size(2)})
          .index_copy_(0, IndexTensor(places), found.values);
  return found;
}

std::vector<std::string> LiveTable::ContributingColumns() const {
  return ColumnPlayers(part_->bottom.value()).names();
}

absl::StatusOr<Value> RecordInput(const Bottom& bottom, const Record& record,
                                  const TableOptions& options) {
  TableOptions reading = options;
  // A table with real nulls may have taught the model this word.
  for (const Feature& feature : bottom.preprocessing.features()) {
    if (std::ranges::binary_search(feature.categories, "NA")) reading.not_gaps.emplace_back("NA");
  }
  ABSL_ASSIGN_OR_RETURN(const Table table, RecordTable(record, reading));
  const Dataset dataset = Dataset::WithoutIds(table);
  std::vector<std::string> missing = bottom.preprocessing.columns();
  std::erase_if(missing,
                [&](const std::string& name) { return FindName(table.names(), name).has_value(); });
  if (missing.empty()) return bottom.preprocessing.Apply(dataset, {0});
  return Invalid("the request lacks ", Listed(missing),
                 ". Give every feature, with null for a missing value.");
}

absl::StatusOr<at::Tensor> RecordCut(const Bottom& bottom, const Record& record,
                                     const TableOptions& options) {
  return FiniteCut(bottom, RecordInput(bottom, record, options));
}

}  // namespace cleave
