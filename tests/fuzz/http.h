// All that an application sends on one connection to a leader's HTTP port, over loopback.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace cleave {

std::vector<std::string> HttpSeeds();

// Every response is JSON, none is a 500, and nobody is scored without the token. It is OK if the
// last response is. In the input, $length stands for the size of what follows the first head.
absl::Status RunHttp(std::string_view input);

}  // namespace cleave
