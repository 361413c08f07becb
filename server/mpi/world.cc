#include "server/mpi/world.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <numeric>
#include <thread>

#include "ATen/ops/empty.h"
#include "absl/time/clock.h"
#include "mpi.h"

#include "core/base/status.h"
#include "core/base/stopwatch.h"
#include "server/workers/messages.h"

namespace cleave {
namespace {

// MPI's own waits never sleep, and would take the processor from the daemon and from other workers.
// A wait for other workers' computing soon sleeps. One for data that is on its way does not.
constexpr double kBusyForOthers = 0.001;
constexpr double kBusyForData = 0.2;

// MPICH removes its file in /dev/shm only at a clean exit. No other process opens it.
void UnlinkSharedMemory() {
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    const size_t path = line.find("/dev/shm/mpich_shm_");
    if (std::error_code gone; path != std::string::npos)
      std::filesystem::remove(line.substr(path), gone);
  }
}

struct ByteRanges {
  ByteRanges(const Shape& rows, int64_t row_bytes) : counts(rows.size()), starts(rows.size()) {
    std::ranges::transform(rows, counts.begin(), [&](int64_t own) { return own * row_bytes; });
    std::exclusive_scan(counts.begin(), counts.end(), starts.begin(), MPI_Aint{0});
  }

  std::vector<MPI_Count> counts;
  std::vector<MPI_Aint> starts;
};

}  // namespace

template <typename Start>
void World::Complete(double busy_seconds, const Start& start) {
  const Stopwatch watch;
  MPI_Request request = MPI_REQUEST_NULL;
  start(&request);
  int done = 0;
  for (MPI_Test(&request, &done, MPI_STATUS_IGNORE); done == 0;
       MPI_Test(&request, &done, MPI_STATUS_IGNORE)) {
    if (watch.seconds() < busy_seconds) {
      std::this_thread::yield();
    } else {
      absl::SleepFor(absl::Seconds(std::min(watch.seconds() / 50, 0.002)));
    }
  }
  seconds_ += watch.seconds();
}

World::World() {
  // MPICH then adds up in an order that does not depend on which workers share a host. UCX still
  // uses shared memory between those.
  setenv("MPIR_CVAR_NOLOCAL", "1", 1);  // NOLINT(concurrency-mt-unsafe): no thread has started.
  // On a GPU, autograd's own thread runs the backward pass. MPI ends the job if a call fails.
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
  UnlinkSharedMemory();
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  MPI_Comm_size(MPI_COMM_WORLD, &size_);
  reports_.resize(size_);
  std::vector<std::array<char, MPI_MAX_PROCESSOR_NAME>> hosts(size_);
  int length = 0;
  MPI_Get_processor_name(hosts[rank_].data(), &length);
  Complete(kBusyForOthers, [&](MPI_Request* request) {
    MPI_Iallgather(MPI_IN_PLACE, 0, MPI_CHAR, hosts.data(), MPI_MAX_PROCESSOR_NAME, MPI_CHAR,
                   MPI_COMM_WORLD, request);
  });
  host_ = hosts[rank_].data();
  rank_on_host_ = static_cast<int>(std::count(hosts.begin(), hosts.begin() + rank_, hosts[rank_]));
}

World::~World() { MPI_Finalize(); }

void World::Broadcast(std::string& bytes, int from) {
  int64_t size = std::ssize(bytes);
  Complete(kBusyForOthers, [&](MPI_Request* request) {
    MPI_Ibcast(&size, 1, MPI_INT64_T, from, MPI_COMM_WORLD, request);
  });
  bytes.resize(size);
  Complete(kBusyForData, [&](MPI_Request* request) {
    MPI_Ibcast_c(bytes.data(), size, MPI_BYTE, from, MPI_COMM_WORLD, request);
  });
}

void World::BeginRequest(std::string& bytes) {
  failure_ = absl::OkStatus();
  Broadcast(bytes, 0);
}

absl::Status World::Agree(const absl::Status& own) {
  if (!failure_.ok()) return failure_;
  reports_[rank_] = {own.ok(), own_totals_};
  Complete(kBusyForOthers, [&](MPI_Request* request) {
    MPI_Iallgather(MPI_IN_PLACE, 0, MPI_BYTE, reports_.data(), sizeof(Report), MPI_BYTE,
                   MPI_COMM_WORLD, request);
  });
  const auto failed = std::ranges::find(reports_, false, &Report::ok);
  if (failed == reports_.end()) return absl::OkStatus();
  std::string bytes = EncodeFailure(own).SerializeAsString();
  Broadcast(bytes, static_cast<int>(failed - reports_.begin()));
  v1::WorkResponse::Failure failure;
  return failure_ = failure.ParseFromString(bytes) ? DecodeFailure(failure)
                                                   : absl::InternalError("a worker has failed.");
}

absl::StatusOr<at::Tensor> World::ExchangeRows(const at::Tensor& rows, const Shape& sent,
                                               const Shape& received) {
  // MPI would read beyond them.
  if (std::reduce(sent.begin(), sent.end()) > rows.size(0))
    return absl::InternalError("a worker has fewer rows than it should send.");
  const at::Tensor out = rows.cpu().contiguous();
  at::Tensor in =
      at::empty({std::reduce(received.begin(), received.end()), out.size(1)}, out.options());
  const int64_t row_bytes = out.size(1) * out.element_size();
  const ByteRanges from(sent, row_bytes);
  const ByteRanges to(received, row_bytes);
  ABSL_RETURN_IF_ERROR(Agree());
  Complete(kBusyForData, [&](MPI_Request* request) {
    MPI_Ialltoallv_c(out.const_data_ptr(), from.counts.data(), from.starts.data(), MPI_BYTE,
                     in.data_ptr(), to.counts.data(), to.starts.data(), MPI_BYTE, MPI_COMM_WORLD,
                     request);
  });
  return in;
}

absl::Status World::SumInPlace(const at::Tensor& values) {
  ABSL_RETURN_IF_ERROR(Agree());
  Complete(kBusyForData, [&](MPI_Request* request) {
    MPI_Iallreduce_c(MPI_IN_PLACE, values.data_ptr(), values.numel(),
                     values.scalar_type() == at::kDouble ? MPI_DOUBLE : MPI_FLOAT, MPI_SUM,
                     MPI_COMM_WORLD, request);
  });
  return absl::OkStatus();
}

std::vector<World::Totals> World::totals() const {
  std::vector<Totals> all(reports_.size());
  std::ranges::transform(reports_, all.begin(), &Report::totals);
  return all;
}

}  // namespace cleave
