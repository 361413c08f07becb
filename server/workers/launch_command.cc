#include "server/workers/launch_command.h"

#include <unistd.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

#include "core/base/program_folder.h"

namespace cleave {

std::vector<std::string> LaunchCommand(const WorkersConfig& config,
                                       const std::string& fingerprint) {
  std::vector<std::string> words = config.launcher;
  // Unlike Hydra, gforker opens no port.
  if (words.empty()) words = {config.local() ? "mpiexec.gforker" : "mpiexec.hydra"};
  if (words[0] == "mpiexec") words[0] = "mpiexec.hydra";
  if (exists(ProgramFolder() / words[0])) words[0] = ProgramFolder() / words[0];
  if (!config.hosts.empty())
    words.insert(words.end(), {"-hosts", absl::StrJoin(config.hosts, ",")});
  words.insert(
      words.end(),
      {"-n", absl::StrCat(config.count),
       config.program.empty() ? (ProgramFolder() / "cleave-worker").string() : config.program,
       "--daemon", fingerprint, "--listen", config.local() ? "127.0.0.1" : "[::]", "--threads",
       absl::StrCat(config.threads), "--device", config.device});
  return words;
}

std::vector<std::string> LaunchEnvironment(const WorkersConfig& config) {
  constexpr std::string_view kKept[] = {
      "PATH=",         "HOME=",          "USER=",  "LOGNAME=", "TMPDIR=", "LD_LIBRARY_PATH=",
      "OPENSSL_CONF=", "SSH_AUTH_SOCK=", "SLURM_", "HYDRA_",   "MPIR_",   "UCX_",
      "FI_",           "CUDA_",          "OMP_",   "MKL_",     "ATEN_",   "KUBERNETES_"};
  std::vector<std::string> variables;
  for (char* const* variable = environ; *variable != nullptr; ++variable) {
    const std::string_view own = *variable;
    if (config.local() && own.starts_with("UCX_")) continue;
    if (std::ranges::any_of(kKept, [&](std::string_view start) { return own.starts_with(start); }))
      variables.emplace_back(own);
  }
  // Shared memory alone, so that MPI opens no port and patches no code.
  if (config.local()) variables.insert(variables.end(), {"UCX_TLS=self,sm", "UCX_MEM_EVENTS=no"});
  return variables;
}

}  // namespace cleave
