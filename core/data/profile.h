// What a table holds, for its owner's eyes.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/data/column_type.h"

namespace cleave {

struct ColumnProfile {
  std::string name;
  ColumnType type;
  int64_t gaps = 0;
  int64_t infinite = 0;
  // The different values; for lists, the different lengths.
  int64_t distinct = 0;
  // The least and the greatest of numbers, dates or lengths, or the commonest of text. Empty if
  // there are no values.
  std::vector<std::string> values;
  // Why a job could not use it as its type; empty if it could.
  std::string problem;
};

ColumnProfile Profile(const Column& column);

// A note of the infinite values of a column; empty if it has none.
std::string InfinitiesNote(const Column& column);

}  // namespace cleave
