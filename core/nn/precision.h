// The floating-point precisions in which a model can store its weights and compute.
#pragma once

#include <cstdint>
#include <string_view>

#include "c10/core/Device.h"
#include "c10/core/ScalarType.h"

namespace cleave {

struct Precision {
  std::string_view name;
  // The dtype of the weights, the optimizer's state, the inputs and the outputs.
  c10::ScalarType stored;
  // The dtype of matrix products and the like. If it differs from `stored`, the precision is mixed.
  c10::ScalarType computed;

  // Whether gradients must be scaled up in the backward pass, so that small ones do not underflow.
  bool scales() const { return computed == c10::kHalf; }
};

inline constexpr Precision kFloat32 = {"float32", c10::kFloat, c10::kFloat};
inline constexpr Precision kFloat64 = {"float64", c10::kDouble, c10::kDouble};
inline constexpr Precision kMixedBfloat16 = {"bfloat16", c10::kFloat, c10::kBFloat16};
inline constexpr Precision kMixedFloat16 = {"float16", c10::kFloat, c10::kHalf};
inline constexpr Precision kPrecisions[] = {kFloat32, kFloat64, kMixedBfloat16, kMixedFloat16};

// While this object lives, LibTorch's autocast on this thread is set up for `precision`.
class PrecisionScope {
 public:
  PrecisionScope(const Precision& precision, c10::DeviceType device);
  PrecisionScope(const PrecisionScope&) = delete;
  PrecisionScope& operator=(const PrecisionScope&) = delete;
  ~PrecisionScope();

 private:
  c10::DeviceType device_;
  bool was_enabled_;
  bool was_caching_;
  c10::ScalarType former_dtype_;
};

}  // namespace cleave
