// The second half of `demo --console`.
#pragma once

#include <string>

#include "client/commands/command.h"
#include "client/simulation/simulation.h"

namespace cleave {

// Starts the bank and the bureau of the finished `demo` again, deploys their model, and leaves a
// second job waiting for the bureau's approval. It prints the demo's `text` or `json` with a link
// to each party's console, and serves until Ctrl-C.
absl::Status ServeDemo(const Globals& globals, const Simulation& demo,
                       const SimulationResult& result, const std::string& text, Json json);

}  // namespace cleave
