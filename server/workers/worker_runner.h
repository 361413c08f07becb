// Runs a party's bottom model on its workers. While they train, they have the weights and the
// optimizer's state, and the daemon fetches those only for checkpoints and at the end of an epoch.
#pragma once

#include <memory>
#include <stop_token>

#include "core/party/config.h"
#include "core/train/bottom_runner.h"
#include "server/runtime/job_slots.h"

namespace cleave {

// Null if `config` has no workers. The others are as for WorkerGroup.
std::shared_ptr<BottomRunner> RunnerOnWorkers(const WorkersConfig& config, std::stop_token stop,
                                              std::unique_ptr<JobSlots::Ticket> slot = nullptr);

}  // namespace cleave
