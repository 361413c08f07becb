// The checkpoints of one model at one party. The leader says when to save, each partner writes its
// blob durably and says so, and then the leader records it. After a break, all go back to the
// latest that every party holds, or else to the start.
#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <string>
#include <utility>
#include <vector>

#include "core/protocol/context.h"
#include "core/protocol/course.h"
#include "core/protocol/link.h"

namespace cleave {

class Keeper {
 public:
  // `links` are the leader's to its partners, or a partner's one to the leader. All must outlive
  // this, and `part` is freshly built.
  Keeper(Links links, Part& part, const TrainContext& context);

  // Agrees with the other parties on a checkpoint, and takes the part and the course back to it.
  // ABORTED: one of this party's needs a newer release.
  absl::Status Resume(int64_t most_steps);

  Course& course() { return course_; }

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
    Course course;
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
  const TrainContext& context_;
  Course course_;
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
