// Profiles a table's columns and ids, and formats the profile as text and JSON.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/base/document.h"
#include "core/data/dataset.h"
#include "core/data/profile.h"

namespace cleave {

struct TableProfile {
  static TableProfile Of(const Dataset& dataset);

  // The number of rows that repeat the id of an earlier row.
  int64_t repeats = 0;
  std::vector<ColumnProfile> columns;
  std::vector<std::string> notes;
};

std::string ProfileText(const Dataset& dataset, const TableProfile& profile);
Json ProfileJson(const Dataset& dataset, const TableProfile& profile);

}  // namespace cleave
