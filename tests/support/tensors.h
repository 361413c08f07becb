// Tensors, written out and compared in a test.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "core/tensor/convert.h"
#include "core/tensor/value.h"
#include "tests/support/checks.h"

namespace cleave {

inline at::Tensor TensorOf(const std::string& lists) { return Must(ToTensor(Json::parse(lists))); }

inline std::vector<float> Values(const at::Tensor& tensor) { return ToHost<float>(tensor); }
inline std::vector<float> Values(const Value& value) { return Values(value.tensor); }

inline bool Equal(const NamedTensors& left, const NamedTensors& right) {
  return std::ranges::equal(left, right, [](const auto& a, const auto& b) {
    return a.first == b.first && a.second.equal(b.second);
  });
}

}  // namespace cleave
