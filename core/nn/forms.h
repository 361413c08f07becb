// Reads the formats for a network, a loss or an optimizer: Cleave's own, FATE 1.x's and FATE 2.x's.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

#include "core/base/document.h"

namespace cleave {

// Converts FATE 2.x's {module_name, item_name, kwargs} to {`key`: item_name, kwargs...}, and its
// load_seq to a keyed network. Any other dict is returned unchanged. `module` is the Python module
// that the dict may name.
// INVALID_ARGUMENT: the dict refers to Python code: another module, CustModel or CustLoss.
absl::StatusOr<Json> PlainDict(const Json& dict, std::string_view key, std::string_view module,
                               const std::string& place);

struct NetworkEntry {
  const Json* definition;
  std::string place;
};

// The entries of a list, or of an object keyed by position, in the order in which they run.
// Nothing if `network` is neither, and so should be one layer's dict.
std::optional<std::vector<NetworkEntry>> NetworkEntries(const Json& network,
                                                        const std::string& place);

}  // namespace cleave
