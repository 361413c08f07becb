#include "server/workers/launcher.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <system_error>
#include <utility>

#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "spdlog/spdlog.h"

#include "core/base/status.h"
#include "core/base/stopwatch.h"
#include "core/base/text.h"
#include "core/base/unicode.h"
#include "core/link/link.h"
#include "server/workers/launch_command.h"

namespace cleave {
namespace {

constexpr double kSilenceSeconds = 20;
constexpr size_t kLinesKept = 4;
constexpr absl::Duration kPause = absl::Milliseconds(10);

std::vector<char*> PointersTo(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

// In a process group of its own, with no descriptor and no blocked signal of the daemon's. Returns
// an error number.
int SpawnWithOutput(std::vector<std::string> command, std::vector<std::string> environment,
                    const Descriptor& output, pid_t& pid) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, output.number(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output.number(), STDERR_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  // A launcher takes the workers to the same folder on their hosts.
  posix_spawn_file_actions_addchdir_np(&actions, "/");
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGPIPE);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  const int error = posix_spawnp(&pid, command[0].c_str(), &actions, &attributes,
                                 PointersTo(command).data(), PointersTo(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

}  // namespace

absl::Status WorkersLost(std::string_view why) {
  return WithPeerMessage(Error(Cause::kInterrupted, why), "it was interrupted.");
}

absl::StatusOr<std::unique_ptr<Launcher>> Launcher::Start(const WorkersConfig& config,
                                                          const std::string& fingerprint) {
  const std::vector<std::string> command = LaunchCommand(config, fingerprint);
  std::array<int, 2> ends = {-1, -1};
  int error = pipe2(ends.data(), O_CLOEXEC) == 0 ? 0 : errno;
  Descriptor reading(ends[0]);
  const Descriptor writing(ends[1]);
  pid_t pid = 0;
  if (error == 0) error = SpawnWithOutput(command, LaunchEnvironment(config), writing, pid);
  if (error == 0) return std::unique_ptr<Launcher>(new Launcher(pid, std::move(reading), config));
  return Error(Cause::kUnknown, "workers: cannot run ", Quoted(command[0]), ": ",
               std::generic_category().message(error),
               ". Correct `workers` in party.yaml, and send the daemon SIGHUP.");
}

Launcher::Launcher(pid_t pid, Descriptor output, const WorkersConfig& config)
    : pid_(pid),
      output_(std::move(output)),
      // A scheduler may queue them first.
      start_seconds_(config.launcher.empty() ? 60 : 600),
      workers_(config.count),
      silent_seconds_(config.count),
      watching_([this](const std::stop_token& stop) { Watch(stop); }) {}

Launcher::~Launcher() {
  // SIGTERM lets a launcher end the workers on other hosts.
  if (lost_.stop_requested() || !AwaitExit(2)) kill(pid_, SIGTERM);
  AwaitExit(1);
  kill(-pid_, SIGKILL);
  while (waitpid(-pid_, nullptr, 0) > 0) {
  }
}

// It leaves the process unreaped, so that its number cannot pass to another.
bool Launcher::AwaitExit(double seconds) const {
  for (const Stopwatch waited; waited.seconds() < seconds; absl::SleepFor(kPause)) {
    siginfo_t exited = {};
    if (waitid(P_PID, pid_, &exited, WEXITED | WNOHANG | WNOWAIT) != 0 || exited.si_pid != 0)
      return true;
  }
  return false;
}

void Launcher::Watch(const std::stop_token& stop) {
  std::string unread;
  std::array<char, 4096> bytes;
  while (!stop.stop_requested()) {
    const Stopwatch waited;
    pollfd readable = {output_.number(), POLLIN};
    const bool ready = poll(&readable, 1, 200) > 0;
    const ssize_t size = ready ? read(output_.number(), bytes.data(), bytes.size()) : -1;
    const absl::MutexLock lock(mutex_);
    if (size == 0) {
      Lose("a worker has stopped");
      return;
    }
    if (size > 0) unread.append(bytes.data(), size);
    for (size_t end = unread.find('\n'); end != std::string::npos; end = unread.find('\n')) {
      TakeLine(std::string_view(unread).substr(0, end));
      unread.erase(0, end + 1);
    }
    // Time in which the daemon itself stood still does not count.
    NoteSilence(std::min(waited.seconds(), 1.0));
  }
}

void Launcher::TakeLine(std::string_view line) {
  if (std::optional<WorkerFacts> worker = ParseHeartbeat(line)) {
    if (worker->workers != std::ssize(workers_)) {
      Lose("the launcher did not join the workers into one MPI job");
      return;
    }
    const int64_t rank = worker->rank;
    silent_seconds_[rank] = 0;
    workers_[rank] = std::move(worker);
    return;
  }
  line = absl::StripAsciiWhitespace(line);
  if (std::ranges::none_of(line, absl::ascii_isalnum)) return;
  const std::string text = Printable(Shortened(line, 300));
  spdlog::warn("workers: {}", text);
  if (said_.size() < kLinesKept) said_.push_back(text);
}

void Launcher::NoteSilence(double seconds) {
  for (size_t i = 0; i < workers_.size(); ++i) {
    const std::optional<WorkerFacts>& worker = workers_[i];
    const double longest = worker ? kSilenceSeconds : start_seconds_;
    silent_seconds_[i] += seconds;
    if (silent_seconds_[i] <= longest) continue;
    Lose(worker ? absl::StrCat("worker ", i, ", on ", Printable(worker->host),
                               ", has been silent for ", longest, " s")
                : absl::StrCat("worker ", i, " has not started within ", longest, " s"));
  }
}

void Launcher::Lose(std::string why) {
  if (why_.empty()) why_ = std::move(why);
  lost_.request_stop();
}

absl::StatusOr<std::vector<WorkerFacts>> Launcher::AwaitWorkers(const std::stop_token& stop) {
  for (; !lost_.stop_requested(); absl::SleepFor(kPause)) {
    if (stop.stop_requested()) return Stopped();
    const absl::MutexLock lock(mutex_);
    std::vector<WorkerFacts> all;
    for (const std::optional<WorkerFacts>& worker : workers_) {
      if (worker) all.push_back(*worker);
    }
    if (all.size() == workers_.size() && why_.empty()) return all;
  }
  return WhyLost();
}

absl::Status Launcher::WhyLost() {
  for (const Stopwatch waited; !lost_.stop_requested() && waited.seconds() < 1;)
    absl::SleepFor(kPause);
  const absl::MutexLock lock(mutex_);
  Lose("the first worker cannot be reached");
  return WorkersLost(
      absl::StrCat(why_, said_.empty() ? "." : ". The launcher said: ", absl::StrJoin(said_, " ")));
}

}  // namespace cleave
