// cleave-worker: one of a party's workers. The daemon starts them, through an MPI launcher.
#include <malloc.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "CLI/CLI.hpp"
#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "absl/time/clock.h"

#include "core/base/limits.h"
#include "core/base/status.h"
#include "core/tensor/allocator.h"
#include "core/tensor/device.h"
#include "server/mpi/daemon_port.h"
#include "server/mpi/worker.h"
#include "server/workers/heartbeat.h"

namespace cleave {
namespace {

struct WorkerOptions {
  std::string daemon;
  std::string listen;
  int threads = 1;
  std::string device;
};

// The launcher then ends the other workers.
[[noreturn]] void GiveUp(std::string_view why) {
  std::fputs(absl::StrCat(why, "\n").c_str(), stderr);
  std::_Exit(1);
}

// It also ends a first worker whose daemon has gone while it waits for a frozen one.
void SendHeartbeats(const WorkerFacts& facts, const DaemonPort& port) {
  std::thread([line = FormatHeartbeat(facts) + "\n", &port] {
    for (bool ended = false; !ended && write(STDOUT_FILENO, line.data(), line.size()) > 0;) {
      ended = port.ended();
      absl::SleepFor(absl::Seconds(2));
    }
    std::_Exit(1);
  }).detach();
}

// The first worker passes each request on to the others. An empty one ends them.
void Serve(World& world, DaemonPort::Stream* daemon) {
  Worker worker(world);
  for (bool answered = true;;) {
    v1::WorkRequest request;
    std::string tensor;
    std::string orders;
    if (daemon != nullptr && answered && daemon->Read(&request)) {
      tensor.swap(*request.mutable_tensor());
      orders = request.SerializeAsString();
    }
    world.BeginRequest(orders);
    if (orders.empty() || (daemon == nullptr && !request.ParseFromString(orders))) return;
    request.set_tensor(std::move(tensor));
    const v1::WorkResponse response = worker.Run(request);
    if (daemon != nullptr) answered = daemon->Write(response);
  }
}

absl::Status RunWorker(const WorkerOptions& options, World& world, DaemonPort& port) {
  // The daemon has checked every model against its own limits.
  Limits limits;
  for (const auto& [name, limit, most] : kLimits) limits.*limit = most;
  SetLimits(limits);
  const std::string name = options.device == "cpu"
                               ? options.device
                               : absl::StrCat(options.device, ":", world.rank_on_host());
  ABSL_ASSIGN_OR_RETURN(const c10::Device device, At(world.host(), FindDevice(name)));
  const DeviceScope on_device(device);
  UseComputeThreads(options.threads);
  // OpenMP has now made this file, to notice a second copy of itself. It removes it only in exit(),
  // which a worker never calls.
  unlink(absl::StrCat("/dev/shm/__KMP_REGISTERED_LIB_", getpid(), "_", getuid()).c_str());
  if (world.rank() == 0) ABSL_RETURN_IF_ERROR(port.Open(options.listen, options.daemon));
  SendHeartbeats({.rank = world.rank(),
                  .workers = world.size(),
                  .host = world.host(),
                  .pid = getpid(),
                  .device = device.str(),
                  .version = CLEAVE_VERSION,
                  .port = port.port(),
                  .fingerprint = port.fingerprint()},
                 port);
  Serve(world, world.rank() == 0 ? port.AwaitCall() : nullptr);
  return absl::OkStatus();
}

int WorkerMain(int argc, char** argv) {
  CLI::App app("One of a party's workers. The daemon starts them: see `workers` in party.yaml.",
               "cleave-worker");
  WorkerOptions options;
  app.add_option("--daemon", options.daemon, "The fingerprint of its certificate")->required();
  app.add_option("--listen", options.listen, "The host on which the first listens")->required();
  app.add_option("--threads", options.threads, "Compute threads")->required();
  app.add_option("--device", options.device, "cpu or cuda")->required();
  app.set_version_flag("--version", "cleave-worker " CLEAVE_VERSION);
  CLI11_PARSE(app, argc, argv);
  // This ends even a frozen worker with its launcher.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  absl::InitializeLog();
  absl::SetStderrThreshold(absl::LogSeverityAtLeast::kFatal);
  // Each step frees and allocates the same tensors. By default glibc hands their pages back to the
  // system in between.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);  // NOLINT(concurrency-mt-unsafe): no thread has started.
  mallopt(M_TRIM_THRESHOLD, 1 << 30);   // NOLINT(concurrency-mt-unsafe)
  FlushDenormals();
  ThrowBadAllocForTensors();
  DaemonPort port;
  {
    World world;
    const absl::Status outcome = Guard([&] { return RunWorker(options, world, port); });
    if (!outcome.ok()) GiveUp(outcome.message());
  }
  // The port's call never returns.
  std::_Exit(0);
}

}  // namespace
}  // namespace cleave

int main(int argc, char** argv) {
  const auto run = [&]() -> absl::StatusOr<int> { return cleave::WorkerMain(argc, argv); };
  return cleave::Guard(run).value_or(1);
}
