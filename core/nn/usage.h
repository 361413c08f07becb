// Lists the arguments of each kind of layer, loss, optimizer and so on, for the reference page. It
// finds them by letting the kind parse an empty dict.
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

// The final values of the arguments as a JSON object, independent of their spelling and order.
inline Json Settled(const Fields& args) {
  Json settled = Json::object();
  for (const Argument& argument : args.arguments()) {
    if (!argument.value.is_null()) settled[argument.key] = argument.value;
  }
  return settled;
}

}  // namespace cleave
