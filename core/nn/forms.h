// The ways to write a network, a loss or an optimizer: ours, and those of FATE 1.x and 2.x.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

#include "core/base/document.h"

namespace cleave {

// FATE 2.x's {module_name, item_name, kwargs} as {`key`: item_name, kwargs...}, or its load_seq as
// a keyed network. Anything else comes back as it is. `module` is the one that it may name.
// INVALID_ARGUMENT: it stands for Python code: another module, CustModel or CustLoss.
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
