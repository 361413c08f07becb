// The checkpoints of one model at one party. The leader says when to save, each partner writes its
// blob durably and says so, and then the leader records it. After a break, all go back to the
// latest that every party holds, or else to the start.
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
  // Which of the job's models, as in Mark.
  int64_t round;
  Checkpoints& store;
  // Used by the leader, within an epoch. 0 is at every step, whatever the cost.
  absl::Duration interval;
  // Receives each note for this party's owner.
  std::function<void(const std::string&)> note;
};

class CheckpointCoordinator {
 public:
  // `links` are the leader's to its partners, or a partner's one to the leader. All must outlive
  // this, and `part` is freshly built.
  CheckpointCoordinator(Links links, Part& part, CheckpointSettings settings);

  // Agrees with the other parties on a checkpoint, and takes the part and the progress back to it.
  // It skips a checkpoint that is damaged, and fails if one cannot be read for another reason.
  absl::Status Resume(int64_t most_steps);

  TrainingProgress& progress() { return progress_; }

  // The leader's: whether a checkpoint should follow the coming step. One is due after each epoch
  // and each interval, unless checkpoints would then have taken over 4% of the time.
  bool Due(bool ends_epoch) const;

  // Keeps the last two checkpoints that all hold, any newer one, and their best epochs'.
  absl::Status Save();

  // Remembers the part as it is now.
  void MarkBest();

  // Takes the part back to that, if it has moved on since. Returns whether it had.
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
