// Datasets, written out in a test.
#pragma once

#include <string_view>

#include "core/data/dataset.h"
#include "tests/support/tensors.h"

namespace cleave {

// From a file named table.csv, with the id column `id`.
inline absl::StatusOr<Dataset> DatasetOf(std::string_view csv) {
  return Dataset::Read("people", Scratch().Write("table.csv", csv), "id");
}

}  // namespace cleave
