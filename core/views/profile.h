// The profile of a table, for people and for programs.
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

  // The rows beyond the first of each id.
  int64_t repeats = 0;
  std::vector<ColumnProfile> columns;
  std::vector<std::string> notes;
};

std::string ProfileText(const Dataset& dataset, const TableProfile& profile);
Json ProfileJson(const Dataset& dataset, const TableProfile& profile);

}  // namespace cleave
