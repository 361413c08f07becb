// The numbers that a model computes with.
#pragma once

#include <cstdint>
#include <string_view>

#include "c10/core/Device.h"
#include "c10/core/ScalarType.h"

namespace cleave {

struct Precision {
  std::string_view name;
  // Of the weights, the optimizer's state, the inputs and the outputs.
  c10::ScalarType stored;
  // Of products of matrices and the like. Where the two differ, the precision is mixed.
  c10::ScalarType computed;

  // Whether small gradients would vanish unless they were scaled up on their way back.
  bool scales() const { return computed == c10::kHalf; }
};

inline constexpr Precision kFloat32 = {"float32", c10::kFloat, c10::kFloat};
inline constexpr Precision kFloat64 = {"float64", c10::kDouble, c10::kDouble};
inline constexpr Precision kMixedBfloat16 = {"bfloat16", c10::kFloat, c10::kBFloat16};
inline constexpr Precision kMixedFloat16 = {"float16", c10::kFloat, c10::kHalf};
inline constexpr Precision kPrecisions[] = {kFloat32, kFloat64, kMixedBfloat16, kMixedFloat16};

// While it lives, LibTorch's autocast on this thread is as `precision` needs it.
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
