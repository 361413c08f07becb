// Where a party's bottom model does the work of a fit: in this process, or on the party's workers.
// Used by one thread at a time, for one fit after another.
//
// From the first Forward until Recall, the weights in the Part may be out of date, and must not be
// changed.
#pragma once

#include <memory>
#include <vector>

#include "cleave/v1/job.pb.h"
#include "core/part/part.h"

namespace cleave {

class BottomRunner {
 public:
  struct Gradients {
    // False if the pass teaches nothing, as in Bottom::Forward.
    bool learnt = true;
    // As Model::overflowed.
    bool overflowed = false;
  };

  virtual ~BottomRunner() = default;

  // As Input::Of. The other calls take only the inputs that this gave.
  virtual absl::StatusOr<Input> Prepare(const Preprocessing& preprocessing, const Dataset& dataset,
                                        const Rows& rows, const BadRow& bad) = 0;

  // Returns the activations of the rows at `positions`, and keeps the pass.
  virtual absl::StatusOr<at::Tensor> Forward(Part& part, const Input& input,
                                             const at::Tensor& positions, const Key& key) = 0;
  // A hint of what the next Forward will take, given while there is time to spare.
  virtual void Prefetch(const Input& /*input*/, const at::Tensor& /*positions*/) {}
  // Takes the oldest pass backward.
  virtual absl::StatusOr<Gradients> Backward(Part& part, const at::Tensor& gradient) = 0;

  // Updates any bottom model together with the `others` of the part, or has them all skip.
  virtual void Update(Part& part, std::vector<Model*> others, bool skip, double lr_scale) = 0;
  // As UpdateAverage.
  virtual void Average(Part& part, int64_t steps_per_epoch) = 0;

  // Both bring `part` up to date. After Recall, for which no pass may be kept, it may be changed.
  virtual absl::Status Fetch(Part& /*part*/) { return absl::OkStatus(); }
  virtual absl::Status Recall(Part& /*part*/) { return absl::OkStatus(); }

  // `seconds` is what this runner's steps have taken.
  virtual void AddTiming(double /*seconds*/, v1::Timing& /*timing*/) const {}
};

// The one that works in this process.
std::shared_ptr<BottomRunner> LocalRunner();

// Model::UpdateTogether or, with `skip`, Model::SkipUpdate for each.
void UpdateOrSkip(std::span<Model* const> models, bool skip, double lr_scale,
                  double other_squared_norm = 0);

}  // namespace cleave
