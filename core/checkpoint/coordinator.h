// Saves and resumes the checkpoints of one fit, at one party. The leader decides when to save, each
// partner writes its blob durably and confirms it, and then the leader records the checkpoint.
// After an interruption, all resume from the latest checkpoint that every party holds, or else from
// the start.
#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "absl/time/time.h"

#include "core/checkpoint/checkpoints.h"
#include "core/checkpoint/training_progress.h"
#include "core/link/link.h"
#include "core/part/part.h"

namespace cleave {

// Which model is checkpointed, where to, and how often.
struct CheckpointSettings {
  std::string job_id;
  // Which fit of the job this is, as in Mark.
  int64_t round;
  Checkpoints& store;
  // Used by the leader, within an epoch. 0 is at every step, whatever the cost.
  absl::Duration interval;
  // Receives each note for this party's owner.
  std::function<void(const std::string&)> note;
};

class CheckpointCoordinator {
 public:
  // `links` are the leader's links to its partners, or a partner's one link to the leader. The
  // links and `part` must outlive this, and `part` must be freshly built.
  CheckpointCoordinator(Links links, Part& part, CheckpointSettings settings);

  // Agrees with the other parties on a checkpoint, and restores the part and the progress from it.
  // It skips a checkpoint that is damaged, and fails if one cannot be read for another reason.
  absl::Status Resume(int64_t most_steps);

  TrainingProgress& progress() { return progress_; }

  // Leader only: whether a checkpoint should follow the coming step. One is due after each epoch
  // and each interval, unless checkpoints would then have taken over 4% of the time.
  bool Due(bool ends_epoch) const;

  // Saves a checkpoint and drops old ones. It keeps the last two that all parties hold, any newer
  // one, and the checkpoints of the best epochs that those refer to.
  absl::Status Save();

  // Remembers the current part as that of the best epoch.
  void MarkBest();

  // Restores the part from MarkBest, if training has moved on since. Returns whether it restored.
  absl::StatusOr<bool> RestoreBest();

 private:
  using Clock = std::chrono::steady_clock;

  struct Loaded {
    Part part;
    TrainingProgress progress;
    std::string best;
  };

  bool leads() const { return part_.top.has_value(); }
  std::string Encode() const;
  absl::StatusOr<Loaded> Load(int64_t step) const;
  absl::StatusOr<std::vector<int64_t>> SoundSteps(int64_t most_steps) const;
  absl::StatusOr<int64_t> Agree(std::vector<int64_t> steps);
  void Prune();

  std::vector<Link*> links_;
  Part& part_;
  CheckpointSettings settings_;
  TrainingProgress progress_;
  // The blob of the best step, and the last such step that is on disk.
  std::string best_;
  int64_t saved_best_step_ = 0;
  // The step and the best step of the latest checkpoints, oldest first.
  std::deque<std::pair<int64_t, int64_t>> kept_;
  Clock::time_point began_ = Clock::now();
  Clock::time_point last_saved_ = began_;
  Clock::duration spent_ = {};
  Clock::duration last_cost_ = {};
};

}  // namespace cleave
