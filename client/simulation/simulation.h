// Runs a job on one real cleaved for each party, on loopback and over TLS, then stops them.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "cleave/v1/admin.pb.h"
#include "client/tensor_commands/party_tables.h"
#include "core/base/files.h"

namespace cleave {

struct Simulation {
  // The contents of the job file, and its name for messages.
  std::string job;
  std::string job_file;
  PartyTables tables;
  // The file that each party with `weights` registers.
  ByPartyName weights;
  Path out;
  // Whether to leave the job in `out`, as job.yaml.
  bool writes_job = false;
  // The name of each partner's level, unless it is open.
  ByPartyName levels;
};

struct SimulationResult {
  v1::Job job;
  v1::PredictResponse predictions;
  // While these are open, the parties' ports stay free for their daemons to start again.
  std::vector<Descriptor> ports;
};

// Shows progress on stderr, and leaves metrics.json, predictions.csv, weights/ and parties/ in
// `out`. After a failure, `out` is as it was.
absl::StatusOr<SimulationResult> Simulate(const Simulation& simulation);

}  // namespace cleave
