// What the training protocol needs from the surrounding program, apart from its links.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"

#include "cleave/v1/job.pb.h"
#include "core/align/align.h"
#include "core/base/key.h"
#include "core/checkpoint/checkpoints.h"
#include "core/checkpoint/coordinator.h"
#include "core/metrics/quality.h"
#include "core/part/warm_start.h"
#include "core/party/ledgers/label_ledger.h"
#include "core/session/peer_signer.h"
#include "core/train/bottom_runner.h"
#include "core/train/split/split.h"

namespace cleave {

// Receives a job's progress and results. It is called on the job's thread.
class Reporter {
 public:
  virtual ~Reporter() = default;

  virtual void Note(const std::string& note) = 0;
  // Called for every chunk of ids, when an epoch begins or resumes, and after every step, so it
  // must be quick. `progress.seconds` is not set.
  virtual void Advance(v1::JobState state, const v1::Progress& progress) = 0;
  virtual void Aligned(const v1::Rows& rows) = 0;
  // Called a few times a second, and after each epoch.
  virtual void Timed(const v1::Timing& timing) = 0;
  virtual absl::Status EpochEnded(const v1::Epoch& epoch) = 0;
  // Receives the result of the leakage test: after the last epoch, and after others as time allows.
  virtual void Audited(const v1::Leakage& leakage) = 0;
  // Receives the finished model's validation metrics and all other findings. Leader only.
  virtual void Judged(const Metrics& validation, const v1::Findings& findings) = 0;
  // Receives the importance of this party's columns in the finished model.
  virtual void Explained(const v1::Importances& /*importances*/) {}
  // Receives what the job has spent of its labels' privacy, whenever that grows. Leader only.
  virtual void Spent(const v1::LabelBudget& /*budget*/) {}
};

struct TrainContext {
  // This party's name.
  std::string self;
  std::string job_id;
  // Mixed into the job's seed for initial weights and dropout. A leader that knew a partner's
  // initial weights could invert that partner's first activations.
  Key secret;
  Reporter& reporter;
  Checkpoints& checkpoints;
  AlignmentCache& alignments;
  // Checked at every step. Whoever requests a stop also cancels the links.
  std::stop_token stop;
  const WarmStart& start;
  // Partner only: its last chance to refuse each model, before any activations are sent. May be
  // empty.
  std::function<absl::Status(const Split& split, const Bottom& bottom)> admit;
  // Leader only: how often to checkpoint within an epoch. 0 means at every step, whatever the cost.
  absl::Duration checkpoint_interval = absl::Seconds(30);
  // Partner only: signs and verifies the keys for `encryption: masks`.
  PeerSigner notary;
  // Partner only: charges a fit to the grant's limits and the privacy budget. Called once all
  // parties are set up, before anything is sent that depends on the rows. May be empty.
  std::function<absl::Status(int64_t round, const Split& split)> spend;
  // Which fit of the job this is. The main model is 0.
  int64_t round = 0;
  // Leader only: the privacy that its labels have spent. A job with a sealed partner needs it.
  std::optional<LabelLedger> ledger;
  // Null if the party has no workers.
  std::shared_ptr<BottomRunner> workers;
};

void AddMetrics(const Metrics& metrics, google::protobuf::RepeatedPtrField<v1::Metric>& out);

// The result refers to the reporter and the checkpoints of `context`.
CheckpointSettings CheckpointSettingsOf(const TrainContext& context);

}  // namespace cleave
