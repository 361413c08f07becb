#include "core/train/bottom_runner.h"

#include <algorithm>
#include <deque>
#include <optional>
#include <utility>

#include "core/base/status.h"
#include "core/train/averaging.h"

namespace cleave {
namespace {

class InProcessRunner final : public BottomRunner {
 public:
  absl::StatusOr<Input> Prepare(const Preprocessing& preprocessing, const Dataset& dataset,
                                const Rows& rows, const BadRow& bad) override {
    return Input::Of(preprocessing, dataset, rows, bad);
  }

  absl::StatusOr<at::Tensor> Forward(Part& part, const Input& input, const at::Tensor& positions,
                                     const Key& key) override {
    const Value x = next_ ? std::exchange(next_, std::nullopt).value() : input.Select(positions);
    ABSL_ASSIGN_OR_RETURN(BottomPass pass, part.bottom.value().Forward(x, key));
    return passes_.emplace_back(std::move(pass)).cut();
  }

  void Prefetch(const Input& input, const at::Tensor& positions) override {
    next_ = input.Select(positions);
  }

  absl::StatusOr<Gradients> Backward(Part& part, const at::Tensor& gradient) override {
    const bool learnt = passes_.front().learns();
    ABSL_RETURN_IF_ERROR(std::move(passes_.front()).Backward(gradient));
    passes_.pop_front();
    return Gradients{learnt, std::ranges::any_of(part.bottom.value().Models(), &Model::overflowed)};
  }

  void Update(Part& part, std::vector<Model*> others, bool skip, double lr_scale) override {
    if (part.bottom) std::ranges::copy(part.bottom->Models(), std::back_inserter(others));
    UpdateOrSkip(others, skip, lr_scale);
  }

  void Average(Part& part, int64_t steps_per_epoch) override {
    UpdateAverage(part.Models(), part.step, steps_per_epoch, part.average);
  }

 private:
  // Oldest first.
  std::deque<BottomPass> passes_;
  std::optional<Value> next_;
};

}  // namespace

std::shared_ptr<BottomRunner> LocalRunner() { return std::make_shared<InProcessRunner>(); }

void UpdateOrSkip(std::span<Model* const> models, bool skip, double lr_scale,
                  double other_squared_norm) {
  if (skip) {
    for (Model* model : models) model->SkipUpdate();
  } else {
    Model::UpdateTogether(models, lr_scale, other_squared_norm);
  }
}

}  // namespace cleave
