// Trains a bottom and a top model in one process, saves both, and draws one.
// The label is whether two inputs have the same sign, which no linear model can learn.
#include <iostream>
#include <string>
#include <utility>

#include "gate.h"

#include "core/base/files.h"
#include "core/base/status.h"
#include "core/graph/network_graph.h"
#include "core/graph/render.h"
#include "core/nn/blob.h"
#include "core/nn/summary.h"
#include "core/random/distributions.h"

namespace cleave {
namespace {

at::Tensor LabelsOf(const at::Tensor& x) { return x.prod(1).gt(0); }

absl::Status Train(Model& bottom, Model& top) {
  SeedGenerator keys(Key(3));
  for (int step = 0; step < 300; ++step) {
    ABSL_ASSIGN_OR_RETURN(const at::Tensor x, Normal(keys.Next(), {64, 2}));
    ABSL_ASSIGN_OR_RETURN(Pass pass, bottom.Forward({x}, keys.Next()));
    ABSL_ASSIGN_OR_RETURN(const Model::Step result,
                          top.TrainStep(pass.output(), LabelsOf(x), keys.Next()));
    ABSL_RETURN_IF_ERROR(std::move(pass).Backward(result.input_gradient).status());
    bottom.Update();
  }
  return absl::OkStatus();
}

// From the bytes alone.
absl::StatusOr<double> Accuracy(const std::string& bytes) {
  ABSL_ASSIGN_OR_RETURN(const Blob blob, DecodeBlob(bytes));
  ABSL_ASSIGN_OR_RETURN(const at::Tensor x, Normal(Key(4), {1000, 2}));
  ABSL_ASSIGN_OR_RETURN(const Value cut, blob.models.at("bottom").Predict({x}));
  ABSL_ASSIGN_OR_RETURN(const Value logits, blob.models.at("top").Predict(cut));
  return logits.tensor.flatten().gt(0).eq(LabelsOf(x)).to(at::kFloat).mean().item<double>();
}

absl::Status Run() {
  ABSL_RETURN_IF_ERROR(RegisterGate());
  const Json adam = {{"optimizer", "Adam"}, {"lr", 0.03}};
  ABSL_ASSIGN_OR_RETURN(const Json layers,
                        ParseDocument("[{layer: Gate, width: 8}, {layer: Tanh}]"));
  ABSL_ASSIGN_OR_RETURN(
      Model bottom,
      Model::Create({.layers = layers, .input = {{kBatch, 2}}, .optimizer = adam}, Key(1)));
  ABSL_ASSIGN_OR_RETURN(Model top,
                        Model::Create({.layers = {{"layer", "Linear"}, {"out_features", 1}},
                                       .input = bottom.network().output(),
                                       .optimizer = adam,
                                       .loss = {{"loss_fn", "BCEWithLogitsLoss"}}},
                                      Key(2)));
  ABSL_RETURN_IF_ERROR(Train(bottom, top));
  ABSL_ASSIGN_OR_RETURN(const double accuracy,
                        Accuracy(EncodeBlob({{"bottom", &bottom}, {"top", &top}})));
  std::cout << Summary(bottom.network()) << "\nAccuracy: " << accuracy << '\n';

  ABSL_ASSIGN_OR_RETURN(const std::string dot,
                        ModelDot(bottom.definition(), {.show_functions = true}));
  ABSL_ASSIGN_OR_RETURN(const std::string svg, Render(dot, "svg"));
  return WriteFile("bottom.svg", svg, Readers::kAnyone);
}

}  // namespace
}  // namespace cleave

int main() {
  const absl::Status status = cleave::Guard(cleave::Run);
  if (!status.ok()) std::cerr << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
