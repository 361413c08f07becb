#include "core/train/averaging.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace cleave {
namespace {

// Calls `visit` with each parameter's values, and with its entry in the average.
template <typename Visit>
void ForEachParameter(const NamedModels& models, NamedTensors& average, const Visit& visit) {
  for (const auto& [model_name, model] : models) {
    for (size_t i = 0; i < model->variables().size(); ++i) {
      if (!model->variables()[i].trainable()) continue;
      const std::string name = absl::StrCat(model_name, ".", model->network().variables()[i].name);
      visit(model->variables()[i].value().detach(), average[name]);
    }
  }
}

}  // namespace

void UpdateAverage(const NamedModels& models, int64_t steps, int64_t steps_per_epoch,
                   NamedTensors& average) {
  const double share =
      std::max(0.5 / static_cast<double>(steps_per_epoch), 9 / static_cast<double>(steps + 8));
  ForEachParameter(models, average, [&](const at::Tensor& values, at::Tensor& own) {
    // In 16 bits, so small a share would be rounded away.
    const c10::ScalarType dtype = c10::promoteTypes(values.scalar_type(), at::kFloat);
    own = own.defined() ? own.to(values.device()).lerp_(values.to(dtype), share)
                        : values.to(dtype, /*non_blocking=*/false, /*copy=*/true);
  });
}

void SwapAverage(Part& part) {
  if (part.average.empty()) return;
  ForEachParameter(part.Models(), part.average,
                   [](const at::Tensor& values, const at::Tensor& average) {
                     const at::Tensor before = values.clone();
                     values.copy_(average);
                     average.copy_(before);
                   });
}

}  // namespace cleave
