// Which of the leader's rows are held out. The rows of a group stay on one side: those of one
// `group_by` value or else, unless the split is by time, those of one id.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/job/columns.h"

namespace cleave {

// Each list is in ascending order of key.
struct Split {
  Rows train;
  // Scored after each epoch.
  Rows validation;
  // Scored once, by the finished model.
  Rows test;
};

class SavedSplit;

// Splits the common `rows`. With a validation dataset, its common rows, `apart`, are held out.
// Rows that `earlier` knows stay on their side, and the share is of the others. A comparison with
// early stopping gets half of the held-out rows as test rows.
// INVALID_ARGUMENT: a side that the job needs would be empty.
absl::StatusOr<Split> DrawSplit(const Job& job, const PartyData& data, const Rows& rows,
                                const Rows& apart, const SavedSplit& earlier);

// One split for each fold, which has that fold's rows as its test rows, and validation rows only
// if early stopping needs them.
absl::StatusOr<std::vector<Split>> DrawFolds(const Job& job, const PartyData& data,
                                             const Rows& rows);

// A number for each of `rows`, from 0, that is equal within a group or else within an id.
std::vector<int64_t> GroupNumbers(const PartyData& data, const Rows& rows);

}  // namespace cleave
