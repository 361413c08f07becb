// One party's cuts for rows that are asked for one by one. A row that does not suit the model
// spoils no other.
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

namespace cleave {

// It keeps every row preprocessed, as gathering a row from its columns misses the cache at each.
class LiveTable {
 public:
  // `part` has a bottom model, and must outlive the result. The version is keyed by `secret`, so
  // that nobody else can test a guess at the table against it. INVALID_ARGUMENT: the columns do not
  // suit the model.
  static absl::StatusOr<LiveTable> Of(const Part& part, Dataset dataset, const Key& secret);

  // No row has an empty key.
  RowCuts Look(std::span<const std::string> keys) const;

 private:
  LiveTable(const Part& part, Dataset dataset, const Key& secret)
      : part_(&part), noise_(part, secret), dataset_(std::move(dataset)) {}

  // As they may leave.
  absl::StatusOr<at::Tensor> CutsOf(const Rows& rows) const;

  const Part* part_;
  RowNoise noise_;
  Dataset dataset_;
  // Both are by the table's rows.
  Input input_;
  std::map<int64_t, std::string> unfit_;
  std::string version_;
};

// [1, width]. INVALID_ARGUMENT: a feature is missing, or does not suit the model.
absl::StatusOr<at::Tensor> RecordCut(const Bottom& bottom, const Record& record,
                                     const TableOptions& options);

}  // namespace cleave
