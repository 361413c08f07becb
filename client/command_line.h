// Parses the command line, and runs the command. It needs no LibTorch.
#pragma once

#include <functional>

#include "absl/status/statusor.h"

namespace cleave {

struct TensorCommands;

// Returns the exit code. `load_tensor_commands` is called only by a command that needs LibTorch.
int RunCommandLine(
    int argc, char** argv,
    const std::function<absl::StatusOr<const TensorCommands*>()>& load_tensor_commands);

}  // namespace cleave
