// Small models for tests.
#pragma once

#include <string>

#include "core/nn/model.h"
#include "core/random/distributions.h"
#include "tests/support/tables.h"

namespace cleave {

// Four inputs, one output, every kind of state, Adam and MSELoss.
inline Model SmallModel(int64_t seed = 1) {
  const Json layers = Yaml(R"([{layer: Linear, out_features: 8}, {layer: BatchNorm1d},
                               {layer: Tanh}, {layer: Dropout}, {layer: Linear, out_features: 1}])");
  return {Must(Network::Plan(layers, {kUnknown, 4}, "top")),
          Must(ParseOptimizer(Yaml("{optimizer: Adam, lr: 0.1}"), "optimizer")),
          Must(ParseLoss(Yaml("{loss_fn: MSELoss}"), "loss")), Key(seed)};
}

inline at::Tensor RandomRows(int64_t rows, int64_t width, int64_t seed = 0) {
  return Uniform(Key(seed), {rows, width}, -1, 1);
}

inline double TrainOnce(Model& model, int64_t step, int64_t rows = 16) {
  return Must(model.TrainStep(RandomRows(rows, 4, step), RandomRows(rows, 1).flatten(), Key(step)))
      .loss;
}

}  // namespace cleave
