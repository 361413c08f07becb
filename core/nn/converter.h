// Wraps a model in converters, for callers whose data are not tensors. As in Thinc's wrappers, each
// converter returns its backward function together with its result.
#pragma once

#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "core/base/status.h"
#include "core/nn/model.h"

namespace cleave {

template <typename From, typename To>
struct Converted {
  To value;
  // Maps the gradient of `value` to the gradient of the converter's input.
  std::function<absl::StatusOr<From>(const To&)> backward;
};

template <typename From, typename To>
using Converter = std::function<absl::StatusOr<Converted<From, To>>(const From&)>;

template <typename In, typename Out>
struct ConvertedModel {
  // The result's `backward` can be called once. It accumulates the weights' gradients, as
  // Pass::Backward does.
  absl::StatusOr<Converted<In, Out>> Forward(const In& x, const Key& key) const {
    ABSL_ASSIGN_OR_RETURN(auto input, convert_input(x));
    ABSL_ASSIGN_OR_RETURN(Pass pass, model.Forward(input.value, key, InputGradient::kCompute));
    ABSL_ASSIGN_OR_RETURN(auto output, convert_output(pass.output()));
    return Converted<In, Out>{
        std::move(output.value),
        [to_caller = std::move(input.backward), to_model = std::move(output.backward),
         shared = std::make_shared<Pass>(std::move(pass))](
            const Out& output_gradient) -> absl::StatusOr<In> {
          ABSL_ASSIGN_OR_RETURN(Value gradient, to_model(output_gradient));
          ABSL_ASSIGN_OR_RETURN(gradient, std::move(*shared).Backward(gradient));
          return to_caller(gradient);
        }};
  }

  absl::StatusOr<Out> Predict(const In& x) const {
    ABSL_ASSIGN_OR_RETURN(const auto input, convert_input(x));
    ABSL_ASSIGN_OR_RETURN(const Value y, model.Predict(input.value));
    ABSL_ASSIGN_OR_RETURN(auto output, convert_output(y));
    return std::move(output.value);
  }

  Model& model;
  Converter<In, Value> convert_input;
  Converter<Value, Out> convert_output;
};

// Convert between a list of [steps, ...] sequences of different lengths and one padded batch.
absl::StatusOr<Converted<std::vector<at::Tensor>, Value>> PadSequences(
    const std::vector<at::Tensor>& sequences);
absl::StatusOr<Converted<Value, std::vector<at::Tensor>>> UnpadSequences(const Value& padded);

}  // namespace cleave
