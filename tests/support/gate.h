// A torch::nn::Module with every kind of state, for tests of wrapping and drawing.
#pragma once

#include <memory>
#include <string>

#include "absl/strings/numbers.h"
#include "torch/nn/modules/linear.h"

#include "core/nn/wrapped_module.h"
#include "tests/support/checks.h"

namespace cleave {

struct GateModule : torch::nn::Module {
  GateModule(int64_t inputs, int64_t width, double rate)
      : value(register_module("value", torch::nn::Linear(inputs, width))),
        gate(register_module("gate", torch::nn::Linear(inputs, width))),
        rows(register_buffer("rows", at::zeros({}, at::kLong))),
        rate(rate) {}

  at::Tensor forward(const at::Tensor& x) {
    if (is_training()) {
      rows.add_(x.size(0));
      ++passes;
    }
    return at::dropout(value(x).mul(gate(x).sigmoid()), rate, is_training());
  }

  torch::nn::Linear value;
  torch::nn::Linear gate;
  at::Tensor rows;
  double rate;
  int passes = 0;
};

// Registers it as Gate, with the arguments width and p.
inline void RegisterGate() {
  static const absl::Status kRegistered =
      RegisterModule("Gate", [](Fields& args, const Spec& input) {
        WrappedModule wrapped =
            Wrap([=, width = args.Int("width", {1, 99}), rate = args.Number("p", {0, 1}, 0)] {
              return std::make_shared<GateModule>(input.shape.back(), width, rate);
            });
        wrapped.save = [](const torch::nn::Module& module) {
          return absl::StrCat(module.as<GateModule>()->passes);
        };
        wrapped.load = [](torch::nn::Module& module, std::string_view bytes) {
          return absl::SimpleAtoi(bytes, &module.as<GateModule>()->passes)
                     ? absl::OkStatus()
                     : Invalid("not a count.");
        };
        return wrapped;
      });
  ASSERT_THAT(kRegistered, IsOk());
}

}  // namespace cleave
