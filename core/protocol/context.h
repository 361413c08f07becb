// What the training protocol needs from the program around it, beside its links.
#pragma once

#include <cstdint>
#include <functional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"

#include "cleave/v1/job.pb.h"
#include "core/metrics/quality.h"
#include "core/protocol/align.h"
#include "core/protocol/notary.h"
#include "core/protocol/start.h"
#include "core/random/key.h"

namespace cleave {

// Hears how a job is going, on the job's thread.
class Reporter {
 public:
  virtual ~Reporter() = default;

  virtual void Note(const std::string& note) = 0;
  // Called for every chunk of ids, as an epoch begins or resumes, and after every step, so it must
  // be quick. `seconds` is not set.
  virtual void Advance(v1::JobState state, const v1::Progress& progress) = 0;
  virtual void Aligned(const v1::Rows& rows) = 0;
  // A few times a second, and after each epoch.
  virtual void Timed(const v1::Timing& timing) = 0;
  virtual absl::Status EpochEnded(const v1::Epoch& epoch) = 0;
  // After the last epoch, and after others as time allows.
  virtual void Audited(const v1::Leakage& leakage) = 0;
  // The finished model on the validation rows, and all else that was found. Leader only.
  virtual void Judged(const Metrics& validation, const v1::Findings& findings) = 0;
};

// Where in a job a checkpoint is. Each party counts the models that it trains, from 0.
struct Mark {
  int64_t round;
  int64_t step;

  auto operator<=>(const Mark&) const = default;
};

// Keeps a job's checkpoints and results. When a call returns OK, what it was given survives a power
// cut.
class Checkpoints {
 public:
  virtual ~Checkpoints() = default;

  virtual absl::Status Save(Mark mark, std::string_view blob) = 0;
  // In any order.
  virtual std::vector<Mark> List() = 0;
  virtual absl::StatusOr<std::string> Load(Mark mark) = 0;
  // It may come back after a power cut.
  virtual void Drop(Mark mark) = 0;
  // Leader only: every party holds it, which took `seconds`.
  virtual absl::Status Record(Mark mark, double seconds) = 0;

  // The depth of the job's pipeline, which all its attempts and models keep. 0 until it is saved.
  virtual int64_t Depth() = 0;
  virtual absl::Status SaveDepth(int64_t depth) = 0;

  // The leader saves its own once every partner has, and the model exists from then on.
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
  // The leader's: how often to checkpoint within an epoch. 0 is at every step, whatever the cost.
  absl::Duration checkpoint_interval = absl::Seconds(30);
  // A partner's, for masks.
  Notary notary;
  // A partner's, for each model: all parties are set up, and its cuts are about to leave. May be
  // empty.
  std::function<absl::Status(int64_t round, const Split& split)> spend;
  int64_t round = 0;
};

void AddMetrics(const Metrics& metrics, google::protobuf::RepeatedPtrField<v1::Metric>& out);

}  // namespace cleave
