// Runs a list of Linear layers and activations on [N, F] float32 values on the CPU, forward and
// backward, without autograd. For small networks, autograd costs more than the arithmetic.
#pragma once

#include <memory>
#include <vector>

#include "core/nn/network.h"
#include "core/nn/pass.h"
#include "core/nn/ramps.h"
#include "core/tensor/variable.h"

namespace cleave {

class DenseChain : public std::enable_shared_from_this<DenseChain> {
 public:
  // Null if `network` has another form, or a layer that is neither Linear nor has a `derivative`.
  static std::shared_ptr<const DenseChain> Of(const Network& network);

  // Whether Run can take `x`, followed by `numbers`, as it is.
  bool Takes(const Value& x, const RampInput& numbers = {}) const;

  // `key` is null in eval mode. The pass adds the gradients of trainable variables to `sums`,
  // unless that is null. The input's gradient is that of `x` alone. If it `postpones`, the weights'
  // gradients go to GradientSums::postponed.
  absl::StatusOr<Pass> Run(const at::Tensor& x, std::span<const Variable> variables, const Key* key,
                           bool input_gradient, std::shared_ptr<GradientSums> sums,
                           const RampInput& numbers = {}, bool postpones = false) const;

 private:
  // A layer, or a Linear and the ReLU after it.
  struct Stage {
    Layer layer;
    // The layer's index in the network, and its weight's index among the variables. The bias
    // follows the weight.
    int64_t position;
    size_t weight;
    bool rectifies = false;
  };
  struct Trace;

  absl::StatusOr<Value> GoBack(const Trace& trace, at::Tensor gradient) const;

  int64_t width_ = 0;
  std::vector<Stage> stages_;
};

}  // namespace cleave
