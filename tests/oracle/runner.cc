// Runs the cases of test_table.py through Model. Each line on stdin is the path of a safetensors
// file that holds one, and is answered by an empty line once the results have replaced that file.
#include <iostream>
#include <string>

#include "ATen/CPUGeneratorImpl.h"

#include "core/base/status.h"
#include "core/nn/blob.h"
#include "core/random/distributions.h"
#include "core/tensor/dtype.h"

namespace cleave {
namespace {

class Case {
 public:
  explicit Case(Safetensors given)
      : given_(std::move(given)), settings_(Json::parse(given_.metadata.at("case"))) {}

  Safetensors Results() {
    const at::Tensor generator = at::detail::getDefaultCPUGenerator().get_state();
    const absl::Status status = Guard([&] { return Run(); });
    facts_["error"] = status.message();
    facts_["generator_untouched"] =
        at::detail::getDefaultCPUGenerator().get_state().equal(generator);
    return {results_, {{"facts", facts_.dump()}}};
  }

 private:
  void Keep(const std::string& prefix, const NamedTensors& tensors) {
    for (const auto& [name, tensor] : tensors)
      results_[absl::StrCat(prefix, ".", name)] = tensor.clone();
  }

  void Keep(const std::string& prefix, const Value& value) {
    int64_t i = 0;
    for (const Value* leaf : Leaves(value)) {
      if (leaf->tensor.defined()) results_[absl::StrCat(prefix, ".", i++)] = leaf->tensor;
    }
  }

  Value Input(int64_t step) { return {given_.tensors.at("x")[step], given_.tensors["lengths"]}; }

  // Gathers one step's gradients, from the loss or else from errors that it makes up.
  absl::Status Gather(Model& model, int64_t step) {
    Value input_gradient;
    if (model.loss()) {
      const at::Tensor labels = given_.tensors.at("labels");
      ABSL_ASSIGN_OR_RETURN(results_[absl::StrCat("rows.", step)],
                            model.RowLosses(Input(step), labels));
      ABSL_ASSIGN_OR_RETURN(const Model::Step result,
                            model.Backpropagate(Input(step), labels, Key(step)));
      facts_["losses"].push_back(result.loss);
      input_gradient = result.input_gradient;
    } else {
      ABSL_ASSIGN_OR_RETURN(Pass pass,
                            model.Forward(Input(step), Key(step), InputGradient::kCompute));
      Value errors = pass.output();
      if (step == 0) Keep("output", errors);
      for (Value* leaf : Leaves(errors)) {
        ABSL_ASSIGN_OR_RETURN(leaf->tensor,
                              Uniform(Key(leaf->tensor.numel()), leaf->tensor.sizes(), -0.1, 0.1));
      }
      if (step == 0) Keep("error", errors);
      ABSL_ASSIGN_OR_RETURN(input_gradient, std::move(pass).Backward(errors));
    }
    if (step > 0) return absl::OkStatus();
    Keep("input_gradient", input_gradient);
    Keep("gradient", model.gradients());
    return absl::OkStatus();
  }

  absl::Status Run() {
    const int64_t steps = given_.tensors.at("x").size(0);
    ABSL_ASSIGN_OR_RETURN(
        Model model,
        Model::Create({.layers = settings_.at("layers"),
                       .input = {settings_.at("shape"), given_.tensors.at("x").scalar_type()},
                       .optimizer = settings_.at("optimizer"),
                       .loss = settings_.at("loss"),
                       .precision = Fields(settings_, "").Choice("precision", kPrecisions),
                       .horizon = {2, steps}},
                      Key(1)));
    for (const Spec* leaf : Leaves(model.network().output())) {
      facts_["planned"].push_back({{"shape", leaf->shape}, {"dtype", DtypeName(leaf->dtype)}});
    }
    facts_["parameters"] = model.network().root().Parameters();
    Keep("initial", model.Weights());
    ABSL_RETURN_IF_ERROR(model.Restore({WeightsOf("weight", given_.tensors)}));
    for (int64_t step = 0; step < steps; ++step) {
      model.set_mode(settings_.at("train") ? Mode::kTrain : Mode::kEval);
      ABSL_RETURN_IF_ERROR(Gather(model, step));
      model.Update();
      if (step != steps / 2) continue;
      // The second half is run by a model that knows only the first half's blob.
      ABSL_ASSIGN_OR_RETURN(Blob blob, DecodeBlob(EncodeBlob({{"model", &model}})));
      model = std::move(blob.models.at("model"));
    }
    Keep("final", model.Weights());
    Keep("state", model.State().optimizer);
    ABSL_ASSIGN_OR_RETURN(const Value predicted, model.Predict(Input(0)));
    Keep("predicted", predicted);
    return absl::OkStatus();
  }

  Safetensors given_;
  Json settings_;
  NamedTensors results_;
  Json facts_;
};

absl::Status RunCases() {
  UseComputeThreads(1);
  for (std::string path; std::getline(std::cin, path); std::cout << '\n' << std::flush) {
    ABSL_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path));
    ABSL_ASSIGN_OR_RETURN(Safetensors given, DecodeSafetensors(bytes));
    ABSL_RETURN_IF_ERROR(
        WriteFile(path, EncodeSafetensors(Case(std::move(given)).Results()), Readers::kOwner));
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace cleave

int main() {
  const absl::Status status = cleave::Guard(cleave::RunCases);
  std::cerr << status.message();
  return status.ok() ? 0 : 1;
}
