// A job's split, stored by id so that it still applies after the table has changed.
#pragma once

#include <cstdint>
#include <vector>

#include "cleave/v1/admin.pb.h"
#include "core/train/split/split.h"

namespace cleave {

// The ids on each side of `split`, together with those of `earlier`, to be saved for later jobs. An
// id that any of the jobs trained on counts as a training id.
v1::SplitIds IdsOf(const PartyData& data, const Split& split, const v1::SplitIds& earlier);

class SavedSplit {
 public:
  SavedSplit(const Dataset& dataset, const v1::SplitIds& ids);

  v1::Split Of(int64_t row) const {
    return sides_.empty() ? v1::SPLIT_UNSPECIFIED : static_cast<v1::Split>(sides_[row]);
  }

 private:
  // For each row; empty if there are no ids.
  std::vector<uint8_t> sides_;
};

}  // namespace cleave
