// What the training protocol needs from the program around it, beside its links.
#pragma once

#include <cstdint>
#include <functional>
#include <stop_token>
#include <string>
#include <string_view>

#include "absl/status/status.h"

#include "cleave/v1/job.pb.h"
#include "core/metrics/quality.h"
#include "core/protocol/align.h"
#include "core/protocol/start.h"
#include "core/random/key.h"

namespace cleave {

// Hears how a job is going, on the job's thread.
class Reporter {
 public:
  virtual ~Reporter() = default;

  virtual void Note(const std::string& note) = 0;
  // Called for every chunk of ids and every step, so it must be quick. `seconds` is not set.
  virtual void Advance(v1::JobState state, const v1::Progress& progress) = 0;
  virtual void Aligned(const v1::Rows& rows) = 0;
  virtual absl::Status EpochEnded(const v1::Epoch& epoch) = 0;
  // The finished model on the validation rows, and all else that was found. Leader only.
  virtual void Judged(const Metrics& validation, const v1::Findings& findings) = 0;
};

// Keeps a job's results. When a call returns OK, what it was given survives a power cut.
class Checkpoints {
 public:
  virtual ~Checkpoints() = default;

  virtual absl::Status SavePart(int64_t step, std::string_view blob) = 0;
  // Leader only.
  virtual absl::Status SaveSplit(const v1::SplitIds& ids) = 0;
};

struct TrainContext {
  // This party's name.
  std::string self;
  std::string job_id;
  // Mixed into the job's seed for initial weights and dropout. A leader that knew a partner's
  // initial weights could invert its first cuts.
  Key secret;
  Reporter& reporter;
  Checkpoints& checkpoints;
  AlignmentCache& alignments;
  // Checked at every step. Whoever requests a stop also cancels the links.
  std::stop_token stop;
  const Start& start;
  // A partner's last word, on each model before any of its cuts leaves. May be empty.
  std::function<absl::Status(const Split& split, const Bottom& bottom)> admit;
};

void AddMetrics(const Metrics& metrics, google::protobuf::RepeatedPtrField<v1::Metric>& out);

}  // namespace cleave
