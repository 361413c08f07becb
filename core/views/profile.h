// Profiles a table's columns and ids, and formats the profile as text and JSON.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/base/document.h"
#include "core/data/dataset.h"
#include "core/data/profile.h"

namespace cleave {

// Keeps repeated ids, whatever a job would do with them, so that the profile can show them.
absl::StatusOr<Dataset> ReadForProfile(const Path& file, TableOptions options);

struct TableProfile {
  static TableProfile Of(const Dataset& dataset);

  // The number of rows that repeat the id of an earlier row.
  int64_t repeats = 0;
  std::vector<ColumnProfile> columns;
  std::vector<std::string> notes;
};

// A column's range, or its commonest values.
std::string ValuesText(const ColumnProfile& column);

std::string ProfileText(const Dataset& dataset, const TableProfile& profile);
Json ProfileJson(const Dataset& dataset, const TableProfile& profile);

}  // namespace cleave
