// The workers of one MPI job, and what they do together. Every worker makes the same calls in the
// same order. No other file calls MPI.
//
// Each exchange begins with Agree. A worker that has failed calls Agree with its failure in place
// of its next exchange, so the others never wait for it, and they all fail alike.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "core/tensor/tensor.h"

namespace cleave {

class World {
 public:
  // What Agree passes around beside the outcome.
  struct Totals {
    double pass_seconds = 0;
    double update_seconds = 0;
    int64_t table_bytes = 0;
  };

  // There can be only one in a process.
  World();
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World();

  int rank() const { return rank_; }
  int size() const { return size_; }
  const std::string& host() const { return host_; }
  // How many of the workers before this one are on its host.
  int rank_on_host() const { return rank_on_host_; }

  // Gives all the first worker's `bytes`. It begins a request, and forgets any failure.
  void BeginRequest(std::string& bytes);

  // The first failure of any worker. After one, it returns that without asking the others.
  absl::Status Agree(const absl::Status& own = absl::OkStatus());

  // Sends `sent[i]` consecutive `rows` to worker i. Returns the `received[i]` rows from each worker
  // i, in their order, on the CPU.
  absl::StatusOr<at::Tensor> ExchangeRows(const at::Tensor& rows, const Shape& sent,
                                          const Shape& received);
  // Replaces a contiguous float32 or float64 tensor on the CPU with its sum over all workers.
  absl::Status SumInPlace(const at::Tensor& values);

  Totals& own_totals() { return own_totals_; }
  // Every worker's, as of the latest Agree.
  std::vector<Totals> totals() const;
  // The time that has passed in these calls.
  double seconds() const { return seconds_; }

 private:
  struct Report {
    bool ok = true;
    Totals totals;
  };

  void Broadcast(std::string& bytes, int from);
  // `start` begins an operation. This polls it for `busy_seconds`, and with pauses after that.
  template <typename Start>
  void Complete(double busy_seconds, const Start& start);

  int rank_ = 0;
  int size_ = 1;
  std::string host_;
  int rank_on_host_ = 0;
  Totals own_totals_;
  std::vector<Report> reports_;
  absl::Status failure_;
  double seconds_ = 0;
};

}  // namespace cleave
