// The piecewise-linear encoding of numbers, after Gorishniy et al., "On Embeddings for Numerical
// Features in Tabular Deep Learning" (2022). Each number becomes its rank, one ramp for each
// interval between its knots and, if it can be missing, a flag. Unlike the paper's, our ramps are
// centred.
//
// The encoded values are some 35 times as many as the numbers, so they are never stored. A number
// is kept as its position: 0 if it is missing, 1 + k at knot k, and in proportion between two
// knots. Every encoded value is linear between knots. A Linear layer's output is therefore
// interpolated between two rows of a table, which costs less than the wide matrix product.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/tensor/tensor.h"

namespace cleave {

// The encoding of one number.
struct RampColumn {
  // A ramp rises by this much across its interval.
  static constexpr float kHeight = 0.5;

  int64_t width() const { return 1 + std::ssize(means) + (flags_missing ? 1 : 0); }

  // For each knot, the value of the rank input there.
  std::vector<float> ranks;
  // For each interval, the mean that is subtracted from its ramp.
  std::vector<float> means;
  bool flags_missing = false;
};

// The encoding of all numbers of a row. Immutable. `positions` are plain [N, columns()] values.
class Ramps {
 public:
  explicit Ramps(std::vector<RampColumn> columns);

  int64_t columns() const { return std::ssize(columns_); }
  int64_t width() const { return width_; }

  // The encoded values: [N, width()].
  at::Tensor Expand(const at::Tensor& positions) const;

  // Expand(positions) times the transpose of `weight`, which is [out, width()] with contiguous
  // rows.
  at::Tensor Product(const at::Tensor& positions, const at::Tensor& weight) const;

  // The gradient of that weight, given the plain [N, out] `gradient` of the product.
  at::Tensor WeightGradient(const at::Tensor& positions, const at::Tensor& gradient) const;

 private:
  std::vector<RampColumn> columns_;
  // Each column's first row in the table, and then the number of rows.
  std::vector<int32_t> first_rows_ = {0};
  int64_t width_ = 0;
};

// Numbers whose encoding follows the other values of a model's input. Without `ramps`, there are
// none.
struct RampInput {
  int64_t width() const { return ramps ? ramps->width() : 0; }

  std::shared_ptr<const Ramps> ramps;
  at::Tensor positions;
};

}  // namespace cleave
