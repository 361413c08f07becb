#include "gate.h"

#include <memory>

#include "torch/nn/modules/linear.h"

#include "core/nn/wrapped_module.h"

namespace {

struct Gate : torch::nn::Module {
  Gate(int64_t inputs, int64_t width)
      : value(register_module("value", torch::nn::Linear(inputs, width))),
        gate(register_module("gate", torch::nn::Linear(inputs, width))) {}

  at::Tensor forward(const at::Tensor& x) { return value(x).mul(gate(x).sigmoid()); }

  torch::nn::Linear value;
  torch::nn::Linear gate;
};

}  // namespace

absl::Status RegisterGate() {
  return cleave::RegisterModule("Gate", [](cleave::Fields& args, const cleave::Spec& input) {
    const int64_t width = args.Int("width", {1, 1024});
    return cleave::Wrap([=] { return std::make_shared<Gate>(input.shape.back(), width); });
  });
}
