#include "server/program.h"

#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <string>
#include <thread>

#include "CLI/CLI.hpp"
#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "spdlog/spdlog.h"

#include "core/base/status.h"
#include "core/base/unicode.h"
#include "core/data/sources/s3_source.h"
#include "core/tensor/allocator.h"
#include "core/tensor/tensor.h"
#include "server/daemon.h"
#include "server/runtime/log.h"

namespace cleave {
namespace {

absl::Status Serve(const std::string& folder) {
  // Everything that the daemon makes, the admin socket above all, is the owner's alone.
  umask(0077);
  std::signal(SIGPIPE, SIG_IGN);
  // gRPC would let these add or bypass a proxy, which only `trust --proxy` chooses.
  for (const char* name : {"no_proxy", "no_grpc_proxy", "GRPC_ADDRESS_HTTP_PROXY"}) {
    unsetenv(name);  // NOLINT(concurrency-mt-unsafe): no other thread has started.
  }
  // With these, a link's own thread reads its socket. By default, each message passes through
  // several of gRPC's threads, and a round trip on loopback takes five times as long.
  for (const auto& [name, value] :
       {std::pair("GRPC_EXPERIMENTS", "-event_engine_client,-event_engine_listener"),
        {"GRPC_POLL_STRATEGY", "poll"}}) {
    setenv(name, value, /*replace=*/0);  // NOLINT(concurrency-mt-unsafe)
  }
  FlushDenormals();
  ThrowBadAllocForTensors();
  // Blocked before any thread starts, so that only sigwait sees them.
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGHUP);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  const auto next = [&] {
    int received = 0;
    sigwait(&signals, &received);
    if (received == SIGHUP) return DaemonRequest::kReload;
    // A long step cannot be interrupted, and a job survives an exit at any moment.
    std::thread([] {
      std::this_thread::sleep_for(std::chrono::seconds(8));
      _exit(0);
    }).detach();
    return DaemonRequest::kStop;
  };
  const auto stopping = [] {
    sigset_t pending;
    sigpending(&pending);
    return sigismember(&pending, SIGINT) == 1 || sigismember(&pending, SIGTERM) == 1;
  };
  return RunDaemon(folder, {next, stopping});
}

absl::StatusOr<int> ParseAndRun(int argc, char** argv) {
  CLI::App app(
      "The Cleave daemon: trains and scores for one party, until SIGTERM or Ctrl-C. SIGHUP reloads "
      "its settings.",
      "cleaved");
  std::string folder;
  app.add_option("DIR", folder, "The party's folder, made by `cleave init`")->required();
  app.footer("Example:\n  cleaved bank 2>bank.log &");
  app.set_version_flag("--version", "cleaved " CLEAVE_VERSION);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  ABSL_RETURN_IF_ERROR(Serve(folder));
  return 0;
}

}  // namespace

int DaemonMain(int argc, char** argv) {
  // gRPC's own log repeats, less clearly, the failures that we report.
  absl::InitializeLog();
  absl::SetStderrThreshold(absl::LogSeverityAtLeast::kFatal);
  const absl::StatusOr<int> code = Guard([&] {
    UseLog(LogFormat::kText);
    return ParseAndRun(argc, argv);
  });
  FinishS3();
  if (code.ok()) return *code;
  spdlog::error("{}", Printable(code.status().message()));
  return IsBadInput(code.status()) ? 2 : 1;
}

}  // namespace cleave
