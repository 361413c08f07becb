// Parses and checks a job file. docs/reference/jobs.md is the reference. A job is data from another
// organisation: it names no path and loads no code.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "core/base/document.h"
#include "core/job/encryption.h"
#include "core/job/exchange.h"
#include "core/job/judging.h"
#include "core/job/party_block.h"
#include "core/nn/merge.h"
#include "core/nn/optimizers/optimizer.h"
#include "core/nn/task.h"

namespace cleave {

// The keys of `train` that every party knows.
struct TrainSettings {
  static constexpr int64_t kAllRows = -1;
  static constexpr int64_t kAutomaticBatch = -2;

  static TrainSettings Read(Fields& train);

  int64_t epochs = 10;
  int64_t batch_size = 256;
  bool shuffle = true;
  // The share of the rows that is held out.
  double validation = 0.2;
  Precision precision = kFloat32;
  ExchangeSettings exchange;
  // Whether to validate and keep a running average of the weights.
  bool average = false;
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
  Encryption encryption;
  Json top;
  Loss loss;
  double threshold = kUsualThreshold;
  TrainSettings train;
  std::optional<Selector> selector;
  // The probability that each partner's activations are dropped from a training row.
  double party_dropout = 0;
  Judging judging;
  // Set by `cleave align`: the job ends once the overlap is known.
  bool align_only = false;
  // Whether `top` is the automatic one.
  bool automatic_top = false;
  // The time that `as_of: now` stands for. A job that resumes gets the one at which it began.
  int64_t now = NowMillis();
  // What the model is for, for the partners' owners to read. May be empty.
  std::string purpose;

  // How many partners have admitted the job at the level sealed, and whether any other partner
  // gets gradients.
  int64_t SealedPartners() const;
  bool SendsGradients() const { return SealedPartners() + 1 < std::ssize(parties); }
  // Whether the job is one that every partner could admit as sealed.
  bool MayBeSealed() const;
};

// Parses a job, and checks all that can be checked without the tables. An error starts with the
// path of the offending key.
absl::StatusOr<Job> ParseJob(const Json& given);

// INVALID_ARGUMENT: the job has a `label_epsilon`, but its labels cannot be randomised.
absl::Status CheckRandomisable(const Job& job);

// Reads the key `name`, which must be one line that is safe to show.
std::string ReadJobName(Fields& fields);

// A purpose as one line. INVALID_ARGUMENT: it is too long, or not safe to show.
absl::StatusOr<std::string> ParsePurpose(std::string_view text);

}  // namespace cleave
