// The arguments of each row of a table, found by letting it read an empty dict.
#pragma once

#include <string>
#include <vector>

#include "core/base/fields.h"

namespace cleave {

struct Usage {
  std::string name;
  std::vector<Argument> arguments;
};

// read(row, args) asks `args` for the row's arguments.
template <typename Table, typename Read>
std::vector<Usage> UsagesOf(const Table& table, const Read& read) {
  std::vector<Usage> usages;
  const Json empty = Json::object();
  for (const auto& row : table) {
    Fields args(empty, "");  // NOLINT(misc-const-correctness): `read` changes it.
    read(row, args);
    usages.push_back({std::string(row.name), args.arguments()});
  }
  return usages;
}

// What the arguments came to, whatever their spelling and order, as an object.
inline Json Settled(const Fields& args) {
  Json settled = Json::object();
  for (const Argument& argument : args.arguments()) {
    if (!argument.value.is_null()) settled[argument.key] = argument.value;
  }
  return settled;
}

}  // namespace cleave
