// A daemon's connection to the workers of one job or prediction. They start with the first call,
// and end with this. Used by one thread at a time.
#pragma once

#include <memory>
#include <stop_token>
#include <vector>

#include "cleave/v1/worker.grpc.pb.h"
#include "core/party/certificate.h"
#include "core/tensor/tensor.h"
#include "server/runtime/job_slots.h"
#include "server/workers/launcher.h"

namespace cleave {

class WorkerGroup {
 public:
  // It holds any `slot` until they have ended.
  WorkerGroup(WorkersConfig config, std::stop_token stop, std::unique_ptr<JobSlots::Ticket> slot)
      : config_(std::move(config)), stop_(std::move(stop)), slot_(std::move(slot)) {}
  WorkerGroup(const WorkerGroup&) = delete;
  WorkerGroup& operator=(const WorkerGroup&) = delete;
  ~WorkerGroup();

  // Adds an order to the next call.
  v1::WorkOrder& Order() { return *request_.add_orders(); }
  // `rows`, if defined, are for the last order. UNAVAILABLE: the workers are lost. Any other
  // failure is of an order.
  absl::StatusOr<v1::WorkResponse> Call(const at::Tensor& rows = {});

  const WorkersConfig& config() const { return config_; }
  // Empty until they have started.
  const std::vector<WorkerFacts>& workers() const { return workers_; }

 private:
  absl::Status Start();
  absl::Status Connect(const Identity& own);

  const WorkersConfig config_;
  const std::stop_token stop_;
  const std::unique_ptr<JobSlots::Ticket> slot_;
  std::unique_ptr<Launcher> launcher_;
  std::vector<WorkerFacts> workers_;
  grpc::ClientContext context_;
  std::unique_ptr<v1::WorkerService::Stub> stub_;
  std::unique_ptr<grpc::ClientReaderWriter<v1::WorkRequest, v1::WorkResponse>> stream_;
  v1::WorkRequest request_;
  // Once they are lost, every call fails so.
  absl::Status failure_;
};

}  // namespace cleave
