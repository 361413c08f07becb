#include "client/simulation/child_daemon.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <thread>

#include "core/base/program_folder.h"
#include "core/base/status.h"

namespace cleave {
namespace {

constexpr char kLogFile[] = "cleaved.log";

}  // namespace

absl::StatusOr<std::unique_ptr<ChildDaemon>> ChildDaemon::Start(const Path& folder) {
  const Path program = ProgramFolder() / "cleaved";
  if (access(program.c_str(), X_OK) != 0) {
    return Refused(program.string(), " is missing. It has to be in the same folder as cleave.");
  }
  ABSL_ASSIGN_OR_RETURN(const Descriptor log,
                        OpenFile(folder / kLogFile, O_WRONLY | O_CREAT | O_APPEND));
  const Path argument = absolute(folder);
  const pid_t parent = getpid();
  const pid_t id = fork();
  if (id < 0) return absl::ErrnoToStatus(errno, "Cannot start cleaved");
  if (id == 0) {
    // Only async-signal-safe calls from here on. The parent may have died before prctl.
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent &&
        dup2(log.number(), STDOUT_FILENO) >= 0 && dup2(log.number(), STDERR_FILENO) >= 0) {
      execl(program.c_str(), program.c_str(), argument.c_str(), nullptr);
    }
    _exit(1);
  }
  return std::unique_ptr<ChildDaemon>(new ChildDaemon(folder, id));
}

ChildDaemon::~ChildDaemon() {
  if (Exited()) return;
  kill(id_, SIGTERM);
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(10);
  while (!Exited()) {
    if (std::chrono::steady_clock::now() > deadline) kill(id_, SIGKILL);
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

absl::StatusOr<Admin> ChildDaemon::Connect() {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(2);
  while (!Exited() && std::chrono::steady_clock::now() < deadline) {
    absl::StatusOr<Admin> admin = Admin::Connect(folder_, std::chrono::seconds(1));
    if (!absl::IsUnavailable(admin.status())) return admin;
  }
  return Refused("The daemon of ", folder_.filename().string(), " did not start. Its log:\n",
                 ReadFile(folder_ / kLogFile).value_or(""));
}

bool ChildDaemon::Exited() {
  if (id_ != 0 && waitpid(id_, nullptr, WNOHANG) != 0) id_ = 0;
  return id_ == 0;
}

}  // namespace cleave
