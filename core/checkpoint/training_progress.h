// The state that training needs in order to resume, apart from the Part. Checkpoints store it.
#pragma once

#include <cstdint>
#include <vector>

#include "core/base/document.h"

namespace cleave {

struct TrainingProgress {
  // Throws if `json` is malformed.
  static TrainingProgress FromJson(const Json& json);
  Json ToJson() const;

  // Totals for the current epoch so far.
  struct Sums {
    double loss = 0;
    double rows = 0;
    double seconds = 0;
    int64_t bytes_sent = 0;
    int64_t bytes_received = 0;
  } sums;
  // Steps that overflowed float16.
  int64_t skipped = 0;
  // With early stopping: the step that ended the best epoch, its metric with higher as better, and
  // whether training has stopped.
  int64_t best_step = 0;
  double best_value = 0;
  bool stopped = false;
  // Seconds over all steps so far: in total, spent waiting by this party and, at the leader, spent
  // computing by each partner.
  double seconds = 0;
  double waited = 0;
  std::vector<double> computed;
  // For each link: the bytes of those steps and of validation.
  std::vector<int64_t> sent;
  std::vector<int64_t> received;
  // With a selector: the losses of the latest rows, oldest first.
  std::vector<float> losses;
};

}  // namespace cleave
