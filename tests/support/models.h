// Small models for tests.
#pragma once

#include <string>

#include "core/nn/model.h"
#include "core/random/distributions.h"
#include "tests/support/tensors.h"

namespace cleave {

inline ModelDefinition Defined(const std::string& layers, Spec input,
                               const std::string& loss = "") {
  return {.layers = Yaml(layers),
          .input = std::move(input),
          .loss = loss.empty() ? Json() : Json{{"loss_fn", loss}}};
}

inline Model ModelOf(const std::string& layers, Spec input, const std::string& loss = "") {
  return Must(Model::Create(Defined(layers, std::move(input), loss), Key(1)));
}

// Four inputs, one output, every kind of state, Adam and MSELoss.
inline ModelDefinition SmallDefinition() {
  ModelDefinition definition = Defined(R"([{layer: Linear, out_features: 8}, {layer: BatchNorm1d},
      {layer: Tanh}, {layer: Dropout}, {layer: Linear, out_features: 1}])",
                                       {{kBatch, 4}}, "MSELoss");
  definition.optimizer = Yaml("{optimizer: Adam, lr: 0.1}");
  return definition;
}

inline Model SmallModel(int64_t seed = 1) {
  return Must(Model::Create(SmallDefinition(), Key(seed)));
}

inline at::Tensor Random(at::IntArrayRef shape, int64_t seed = 0) {
  return Must(Uniform(Key(seed), shape, -1, 1));
}

inline double TrainOnce(Model& model, int64_t step, int64_t rows = 16) {
  return Must(model.TrainStep({Random({rows, 4}, step)}, Random({rows}), Key(step))).loss;
}

// The input's gradient.
inline Value GoBack(Pass pass, const Value& gradient) {
  return Must(std::move(pass).Backward(gradient));
}

}  // namespace cleave
