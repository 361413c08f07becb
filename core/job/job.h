// The job file, and the view of it that a partner is sent. docs/jobs.md is the reference.
// A job is data from another organisation: it names no path and loads no code.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "core/base/document.h"
#include "core/data/preprocessing.h"
#include "core/nn/merge.h"
#include "core/nn/optimizer.h"
#include "core/nn/task.h"

namespace cleave {

struct TrainSettings {
  static constexpr int64_t kAllRows = -1;

  int64_t epochs = 10;
  int64_t batch_size = 256;
  bool shuffle = true;
  // The share of the rows that is held out.
  double validation = 0.2;
  Precision precision = kFloat32;
};

// One entry of `parties`.
struct PartyBlock {
  // Its path in the job, for errors: "parties[1]".
  std::string place;
  std::string name;
  std::string dataset;
  // Set for the leader alone.
  std::optional<std::string> label;
  std::optional<std::string> positive;
  // Empty: every column that may be used.
  std::vector<std::string> columns;
  std::vector<std::string> exclude;
  InputForm form;
  // Layer dicts. Null for a leader without features.
  Json bottom;
  // Its own, or else the job's. The leader's also trains the top model.
  Optimizer optimizer;
  // The name of a file that the party has registered, to start from.
  std::optional<std::string> weights;
};

struct Job {
  std::string name;
  Task task = Task::kBinary;
  int64_t seed = 0;
  std::vector<PartyBlock> parties;
  size_t leader = 0;
  MergeKind merge = MergeKind::kConcat;
  // For the interactive merge: its layer's dict, and its own optimizer's.
  Json merge_layer;
  Json merge_optimizer;
  Json top;
  Loss loss;
  TrainSettings train;
};

// Parses a job, and checks all that can be checked without the tables. An error starts with the
// place in the job.
absl::StatusOr<Job> ParseJob(const Json& document);

// What a partner needs of a job. It shows neither the label, the top model nor the other parties.
struct Assignment {
  std::string job_name;
  int64_t seed = 0;
  TrainSettings train;
  // Among the job's parties.
  size_t position = 0;
  PartyBlock block;
};

Assignment AssignmentOf(const Job& job, size_t party);

std::string EncodeAssignment(const Assignment& assignment);

// `text` is untrusted.
absl::StatusOr<Assignment> DecodeAssignment(std::string text);

}  // namespace cleave
