#include "core/nn/dense_chain.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "ATen/ops/cat.h"
#include "ATen/ops/zeros_like.h"

#include "core/base/status.h"
#include "core/tensor/kernels.h"
#include "core/tensor/product.h"

namespace cleave {
namespace {

bool IsLinear(const Layer& layer) { return layer.kind == "Linear" || layer.kind == "LazyLinear"; }

// The key that a Sequential would give to its layer at `position`.
std::optional<Key> KeyAt(const Key* key, int64_t position) {
  return key ? std::optional(key->Fold(position)) : std::nullopt;
}

// The columns of a Linear layer's weight that multiply `x`, which comes before any encoded numbers.
at::Tensor WeightOf(const at::Tensor& x, const at::Tensor& weight) {
  return x.size(1) == weight.size(1) ? weight
                                     : weight.detach().narrow(1, 0, x.size(1)).contiguous();
}

// A Linear layer's output without its bias, for the input `x` followed by `numbers`.
at::Tensor LinearProduct(const at::Tensor& x, const RampInput& numbers, const at::Tensor& weight) {
  if (!numbers.ramps) return Product(x, weight, Transposed::kRight);
  const at::Tensor y =
      numbers.ramps->Product(numbers.positions, weight.detach().slice(1, x.size(1)));
  return x.size(1) == 0 ? y : y.add_(Product(x, WeightOf(x, weight), Transposed::kRight));
}

at::Tensor LinearWeightGradient(const at::Tensor& x, const RampInput& numbers,
                                const at::Tensor& gradient) {
  if (!numbers.ramps) return Product(gradient, x, Transposed::kLeft);
  const at::Tensor encoded = numbers.ramps->WeightGradient(numbers.positions, gradient);
  return x.size(1) == 0 ? encoded : at::cat({Product(gradient, x, Transposed::kLeft), encoded}, 1);
}

}  // namespace

// All that a pass needs to go backward.
struct DenseChain::Trace {
  bool Learns(size_t variable) const { return sums && variables[variable].requires_grad(); }

  template <typename Compute>
  void AddGradient(size_t variable, Compute compute) const {
    if (!Learns(variable)) return;
    if (postpones) {
      sums->postponed.emplace_back(variable, std::move(compute));
    } else {
      sums->Add(variable, compute());
    }
  }

  // The input of each stage, then the output of the last.
  std::vector<at::Tensor> values;
  std::vector<at::Tensor> variables;
  std::optional<Key> key;
  bool input_gradient;
  std::shared_ptr<GradientSums> sums;
  RampInput numbers;
  bool postpones;
};

std::shared_ptr<const DenseChain> DenseChain::Of(const Network& network) {
  const Layer& root = network.root();
  const Spec& input = network.input();
  if (root.kind != kChainKind || input.rank() != 2 || input.shape[0] != kBatch ||
      !IsKnown(input.shape[1]) || input.dtype != at::kFloat) {
    return nullptr;
  }
  const auto chain = std::make_shared<DenseChain>();
  chain->width_ = input.shape[1];
  size_t variables = 0;
  for (int64_t i = 0; i < std::ssize(root.children); ++i) {
    const Layer& layer = root.children[i];
    if (layer.kind == "ReLU" && i > 0 && IsLinear(root.children[i - 1])) {
      chain->stages_.back().rectifies = true;
      continue;
    }
    if (!IsLinear(layer) && !layer.derivative) return nullptr;
    chain->stages_.push_back({layer, i, variables});
    variables += layer.variables.size();
  }
  return chain;
}

bool DenseChain::Takes(const Value& x, const RampInput& numbers) const {
  if (numbers.ramps && (stages_.empty() || !IsLinear(stages_[0].layer))) return false;
  return x.items.empty() && !x.lengths.defined() && IsPlain(x.tensor) && x.tensor.dim() == 2 &&
         x.tensor.size(0) > 0 && x.tensor.size(1) + numbers.width() == width_;
}

absl::StatusOr<Pass> DenseChain::Run(const at::Tensor& x, std::span<const Variable> variables,
                                     const Key* key, bool input_gradient,
                                     std::shared_ptr<GradientSums> sums, const RampInput& numbers,
                                     bool postpones) const {
  Trace trace = {.input_gradient = input_gradient,
                 .sums = std::move(sums),
                 .numbers = numbers,
                 .postpones = postpones};
  if (key) trace.key = *key;
  trace.variables.resize(variables.size());
  std::ranges::transform(variables, trace.variables.begin(), &Variable::value);
  trace.values.reserve(stages_.size() + 1);
  trace.values.push_back(x.requires_grad() ? x.detach() : x);
  for (const Stage& stage : stages_) {
    const at::Tensor& input = trace.values.back();
    if (!IsLinear(stage.layer)) {
      const std::optional<Key> own = KeyAt(key, stage.position);
      ABSL_ASSIGN_OR_RETURN(const Value y, stage.layer.Run({input}, {}, own ? &*own : nullptr));
      trace.values.push_back(y.tensor.contiguous());
      continue;
    }
    at::Tensor y = LinearProduct(input, stage.position == 0 ? numbers : RampInput(),
                                 trace.variables[stage.weight]);
    if (stage.layer.variables.size() > 1) {
      kernels::AddToRows(PlainValues(trace.variables[stage.weight + 1]), PlainValues(y));
    }
    if (stage.rectifies) kernels::Rectify(PlainValues(y));
    trace.values.push_back(std::move(y));
  }
  Value output = {trace.values.back()};
  return Pass(std::move(output),
              [chain = shared_from_this(), trace = std::move(trace)](const Value& gradient) {
                return chain->GoBack(trace, gradient.tensor);
              });
}

absl::StatusOr<Value> DenseChain::GoBack(const Trace& trace, at::Tensor gradient) const {
  if (!gradient.defined()) {
    return Value{trace.input_gradient ? at::zeros_like(trace.values[0]) : at::Tensor()};
  }
  if (!IsPlain(gradient) || gradient.requires_grad()) {
    gradient = gradient.detach().to(at::kCPU, at::kFloat).contiguous();
  }
  for (size_t i = stages_.size(); i-- > 0;) {
    const Stage& stage = stages_[i];
    const at::Tensor& x = trace.values[i];
    const at::Tensor& y = trace.values[i + 1];
    if (!IsLinear(stage.layer)) {
      const std::optional<Key> own = KeyAt(trace.key ? &*trace.key : nullptr, stage.position);
      ABSL_ASSIGN_OR_RETURN(
          gradient,
          stage.layer.derivative(gradient, x, y, {stage.layer, {}, own ? &*own : nullptr}));
      gradient = gradient.contiguous();
      continue;
    }
    if (stage.rectifies) {
      const at::Tensor given = std::exchange(gradient, EmptyPlain(y.sizes()));
      kernels::RectifyBackward(PlainValues(given), y.const_data_ptr<float>(),
                               gradient.data_ptr<float>());
    }
    if (stage.layer.variables.size() > 1) {
      trace.AddGradient(stage.weight + 1, [gradient] {
        at::Tensor bias = EmptyPlain({gradient.size(1)});
        kernels::SumColumns(PlainValues(gradient), PlainValues(bias));
        return bias;
      });
    }
    trace.AddGradient(stage.weight, [x, numbers = i == 0 ? trace.numbers : RampInput(), gradient] {
      return LinearWeightGradient(x, numbers, gradient);
    });
    if (stage.weight == 0 && !trace.input_gradient) break;
    gradient = Product(gradient, WeightOf(x, trace.variables[stage.weight]), Transposed::kNeither);
  }
  return Value{trace.input_gradient ? gradient : at::Tensor()};
}

}  // namespace cleave
