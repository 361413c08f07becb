// Gives each row in use a name that stays the same when other rows of the table change.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/data/dataset.h"

namespace cleave {

class RowNames {
 public:
  // `dataset` must outlive this.
  explicit RowNames(const Dataset& dataset);

  // The row's key, followed by the number of earlier rows with that key, if there are any.
  std::string operator()(int64_t row) const;

 private:
  const Dataset& dataset_;
  std::vector<int32_t> earlier_;
};

}  // namespace cleave
