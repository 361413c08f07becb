// Datasets, written out in a test.
#pragma once

#include <string>
#include <string_view>

#include "core/data/dataset.h"
#include "core/job/columns.h"
#include "tests/support/tensors.h"

namespace cleave {

// From a file named table.csv. `options` are TableOptions, in YAML.
inline absl::StatusOr<Dataset> DatasetOf(std::string_view csv, std::string_view options = "{}") {
  ABSL_ASSIGN_OR_RETURN(const TableOptions parsed, TableOptions::FromJson(Yaml(options)));
  return Dataset::Read("people", Scratch().Write("table.csv", csv), parsed);
}

// Gives that dataset under any name.
inline DatasetReader ReaderOf(const std::string& csv, const std::string& options = "{}") {
  return [=](const std::string&) { return DatasetOf(csv, options); };
}

}  // namespace cleave
