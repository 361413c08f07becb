// A name for each row in use, which stays its own when the table changes around it.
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

  // Its key and, if an earlier row has that too, how many do.
  std::string operator()(int64_t row) const;

 private:
  const Dataset& dataset_;
  std::vector<int32_t> earlier_;
};

}  // namespace cleave
