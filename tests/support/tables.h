// Datasets and tensors, written out in a test.
#pragma once

#include <string_view>
#include <vector>

#include "core/data/dataset.h"
#include "core/tensor/tensor.h"
#include "tests/support/checks.h"

namespace cleave {

// From a file named table.csv, with the id column `id`.
inline absl::StatusOr<Dataset> DatasetOf(std::string_view csv) {
  return Dataset::Read("people", Scratch().Write("table.csv", csv), "id");
}

inline std::vector<float> Values(const at::Tensor& tensor) {
  const at::Tensor flat = tensor.detach().to(at::kFloat).contiguous();
  return {flat.data_ptr<float>(), flat.data_ptr<float>() + flat.numel()};
}

inline bool Equal(const NamedTensors& left, const NamedTensors& right) {
  return std::ranges::equal(left, right, [](const auto& a, const auto& b) {
    return a.first == b.first && a.second.equal(b.second);
  });
}

}  // namespace cleave
