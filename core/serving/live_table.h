// Computes one party's activations for individual ids, in live scoring. A row that does not suit
// the model does not affect the others.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "cleave/v1/peer.pb.h"
#include "core/channel/cut_noise.h"
#include "core/channel/lookup_channel.h"
#include "core/data/record.h"
#include "core/part/bottom.h"
#include "core/party/ledgers/erasures.h"

namespace cleave {

// It keeps every row preprocessed, because gathering a row from the table's columns would cost a
// cache miss for each column.
class LiveTable {
 public:
  // `part` has a bottom model, and must outlive the result. The version is keyed by `secret`, so
  // that nobody else can test a guess at the table against it. INVALID_ARGUMENT: the columns do not
  // suit the model.
  static absl::StatusOr<LiveTable> Of(const Part& part, Dataset dataset, const Key& secret);

  // The activations for each key. An empty key matches no row. A table of events needs `times`,
  // with one for each key.
  RowCuts Look(std::span<const std::string> keys, std::span<const int64_t> times = {}) const;
  bool Holds(std::string_view key) const { return !RowsOf(key).empty(); }

  // From now on, the table does not hold these people. Its version stays.
  void LeaveOut(std::shared_ptr<const Forgotten> people) { forgotten_ = std::move(people); }

  // The bottom model's input for a key that Look gave activations for.
  Value InputOf(const std::string& key, int64_t time) const;

  // The columns' contributions to `cuts`, which Look gave for `keys` and `times`.
  absl::StatusOr<Contributions> ContributionsTo(std::span<const std::string> keys,
                                                std::span<const int64_t> times,
                                                const RowCuts& cuts) const;
  // The names that those have.
  std::vector<std::string> ContributingColumns() const;

  const Dataset& dataset() const { return dataset_; }
  const std::string& version() const { return version_; }
  const v1::PartyDrift& drift() const { return drift_; }

 private:
  LiveTable(const Part& part, Dataset dataset, RowNoise noise)
      : part_(&part), noise_(noise), dataset_(std::move(dataset)) {}

  absl::Status Preprocess();
  std::span<const int64_t> RowsOf(std::string_view key) const;
  // For a table of events: an ordinary table, with a row for each of the `places` among the keys.
  absl::StatusOr<LiveTable> Summarise(std::span<const std::string> keys,
                                      std::span<const int64_t> times, const Shape& places) const;
  // The input for each of those places.
  absl::StatusOr<Value> InputAt(std::span<const std::string> keys, std::span<const int64_t> times,
                                const Shape& places) const;
  // Gives each of the `places` in `cuts` the activations of the matching one of `rows`, if it can.
  void Fill(const Shape& places, const Rows& rows, RowCuts& cuts) const;
  // The activations as they may be sent, with any noise added.
  absl::StatusOr<at::Tensor> CutsOf(const Rows& rows) const;

  const Part* part_;
  RowNoise noise_;
  Dataset dataset_;
  // May be null.
  std::shared_ptr<const Forgotten> forgotten_;
  // Null unless that is a table of events, whose rows are made for each request.
  std::shared_ptr<const EventSummariser> events_;
  v1::PartyDrift drift_;
  // Both are indexed by table row.
  Input input_;
  std::map<int64_t, std::string> unfit_;
  std::string version_;
};

// The bottom model's input for one record, and its [1, width] activations.
// INVALID_ARGUMENT: a feature is missing, or does not suit the model.
absl::StatusOr<Value> RecordInput(const Bottom& bottom, const Record& record,
                                  const TableOptions& options);
absl::StatusOr<at::Tensor> RecordCut(const Bottom& bottom, const Record& record,
                                     const TableOptions& options);

}  // namespace cleave
