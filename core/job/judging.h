// How a job holds rows out, when it stops, and what it is compared with. Only the leader knows it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/base/fields.h"
#include "core/nn/task.h"

namespace cleave {

struct EarlyStopping {
  static constexpr std::string_view kTrainLoss = "train_loss";

  // Whether it looks at the validation rows.
  bool validates() const { return metric != kTrainLoss; }

  // That, "loss" or one of MetricNames.
  std::string metric;
  // The epochs without an improvement of more than `min_delta` after which training stops.
  int64_t patience;
  double min_delta;
};

struct Judging {
  // Reads its keys of the job's `train`.
  static Judging Read(Fields& train, Task task);

  bool stops_on_validation() const { return early_stopping && early_stopping->validates(); }

  bool stratify = true;
  // Columns of the leader's.
  std::optional<std::string> group_by;
  std::optional<std::string> split_by;
  // 0 for no cross-validation.
  int64_t folds = 0;
  std::optional<EarlyStopping> early_stopping;
  // Whether to train without the partners too.
  bool compare = false;
};

}  // namespace cleave
