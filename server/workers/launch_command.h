// The command that starts a party's workers, and the environment that it gets.
#pragma once

#include <string>
#include <vector>

#include "core/party/config.h"

namespace cleave {

// `fingerprint` is that of the daemon's certificate.
std::vector<std::string> LaunchCommand(const WorkersConfig& config, const std::string& fingerprint);

// Only what launchers, MPI and LibTorch read. A launcher sends it all to the workers' hosts, and
// the daemon's other variables may hold the passwords of its tables.
std::vector<std::string> LaunchEnvironment(const WorkersConfig& config);

}  // namespace cleave
