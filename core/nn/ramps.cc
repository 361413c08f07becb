#include "core/nn/ramps.h"

#include <algorithm>
#include <span>
#include <utility>

#include "core/tensor/kernels.h"

namespace cleave {
namespace {

// The number of outputs that are computed together. Their sums stay in registers.
constexpr int64_t kLanes = 64;

struct alignas(64) Lanes {
  [[gnu::always_inline]] void Add(float factor, const Lanes& other) {
    for (int64_t i = 0; i < kLanes; ++i) values[i] += factor * other.values[i];
  }

  float values[kLanes];
};

// Room for `count` rows, which the calling thread reuses. They hold no particular values.
template <int kWhich>
std::span<Lanes> Scratch(int64_t count) {
  thread_local std::vector<Lanes> rows;
  if (std::ssize(rows) < count) rows.resize(count);
  return std::span(rows).first(count);
}

// Fills a table with the layer's output for a missing number, and at each knot. `weights` has a row
// for each encoded value.
CLEAVE_VECTORIZED void FillTable(std::span<const RampColumn> columns, const Lanes* weights,
                                 Lanes* table) {
  for (const RampColumn& column : columns) {
    const Lanes* const ramps = weights + 1;
    const size_t intervals = column.means.size();
    *table++ = column.flags_missing ? ramps[intervals] : Lanes();
    Lanes sum = {};
    for (size_t j = 0; j < intervals; ++j) sum.Add(-column.means[j], ramps[j]);
    for (size_t k = 0; k <= intervals; ++k, ++table) {
      *table = sum;
      table->Add(column.ranks[k], *weights);
      if (k < intervals) sum.Add(RampColumn::kHeight, ramps[k]);
    }
    weights += column.width();
  }
  // A position at the last knot reads this row, and multiplies it by 0.
  *table = {};
}

// The gradient of FillTable's `weights`, given that of its `table`.
CLEAVE_VECTORIZED void FillTableBackward(std::span<const RampColumn> columns, const Lanes* table,
                                         Lanes* weights) {
  for (const RampColumn& column : columns) {
    Lanes* const ramps = weights + 1;
    const size_t intervals = column.means.size();
    if (column.flags_missing) ramps[intervals] = *table;
    Lanes rank = {};
    Lanes above = {};
    for (size_t k = intervals + 1; k-- > 0;) {
      rank.Add(column.ranks[k], table[1 + k]);
      above.Add(1, table[1 + k]);
      if (k == 0) break;
      ramps[k - 1] = {};
      ramps[k - 1].Add(RampColumn::kHeight, above);
    }
    for (size_t j = 0; j < intervals; ++j) ramps[j].Add(-column.means[j], above);
    *weights = rank;
    weights += column.width();
    table += intervals + 2;
  }
}

// `lanes` outputs of each of `rows` rows, which start `stride` apart.
struct Strip {
  float* values;
  int64_t rows;
  int64_t lanes;
  int64_t stride;
};

CLEAVE_VECTORIZED void Interpolate(const float* positions, std::span<const int32_t> first_rows,
                                   const Lanes* table, Strip out) {
  for (int64_t row = 0; row < out.rows; ++row) {
    Lanes sum = {};
    for (const int32_t first : first_rows) {
      const float position = *positions++;
      const auto below = static_cast<int32_t>(position);
      const float fraction = position - static_cast<float>(below);
      sum.Add(1 - fraction, table[first + below]);
      sum.Add(fraction, table[first + below + 1]);
    }
    std::copy_n(sum.values, out.lanes, out.values + row * out.stride);
  }
}

// Takes a few columns at a time, so that their rows of the table stay in the processor's cache.
CLEAVE_VECTORIZED void InterpolateBackward(const float* positions,
                                           std::span<const int32_t> first_rows, Strip gradient,
                                           Lanes* table) {
  constexpr size_t kColumnsAtOnce = 3;
  const size_t columns = first_rows.size();
  const std::span<Lanes> rows = Scratch<2>(gradient.rows);
  for (int64_t row = 0; row < gradient.rows; ++row) {
    rows[row] = {};
    std::copy_n(gradient.values + row * gradient.stride, gradient.lanes, rows[row].values);
  }
  for (size_t start = 0; start < columns; start += kColumnsAtOnce) {
    const size_t end = std::min(columns, start + kColumnsAtOnce);
    for (size_t row = 0; row < rows.size(); ++row) {
      const Lanes own = rows[row];
      for (size_t column = start; column < end; ++column) {
        const float position = positions[row * columns + column];
        const auto below = static_cast<int32_t>(position);
        const float fraction = position - static_cast<float>(below);
        table[first_rows[column] + below].Add(1 - fraction, own);
        table[first_rows[column] + below + 1].Add(fraction, own);
      }
    }
  }
}

}  // namespace

Ramps::Ramps(std::vector<RampColumn> columns) : columns_(std::move(columns)) {
  for (const RampColumn& column : columns_) {
    first_rows_.push_back(first_rows_.back() + 1 + static_cast<int32_t>(column.ranks.size()));
    width_ += column.width();
  }
}

at::Tensor Ramps::Expand(const at::Tensor& positions) const {
  at::Tensor encoded = EmptyPlain({positions.size(0), width_});
  auto* out = encoded.data_ptr<float>();
  const auto* in = positions.const_data_ptr<float>();
  for (int64_t row = 0; row < positions.size(0); ++row) {
    for (const RampColumn& column : columns_) {
      const float knot = *in++ - 1;
      std::fill_n(out, column.width(), 0.0F);
      if (knot >= 0) {
        const size_t below = std::min(static_cast<size_t>(knot), column.means.size() - 1);
        const float fraction = knot - static_cast<float>(below);
        out[0] = (1 - fraction) * column.ranks[below] + fraction * column.ranks[below + 1];
        for (size_t j = 0; j < column.means.size(); ++j) {
          const float risen = std::clamp(knot - static_cast<float>(j), 0.0F, 1.0F);
          out[1 + j] = RampColumn::kHeight * risen - column.means[j];
        }
      } else if (column.flags_missing) {
        out[column.width() - 1] = 1;
      }
      out += column.width();
    }
  }
  return encoded;
}

at::Tensor Ramps::Product(const at::Tensor& positions, const at::Tensor& weight) const {
  const int64_t rows = positions.size(0);
  const int64_t outputs = weight.size(0);
  at::Tensor product = EmptyPlain({rows, outputs});
  const std::span<Lanes> weights = Scratch<0>(width_);
  const std::span<Lanes> table = Scratch<1>(first_rows_.back() + 1);
  for (int64_t first = 0; first < outputs; first += kLanes) {
    const int64_t lanes = std::min(kLanes, outputs - first);
    if (lanes < kLanes) std::ranges::fill(weights, Lanes());
    kernels::TransposeInto(weight.const_data_ptr<float>() + first * weight.stride(0), lanes, width_,
                           weight.stride(0), weights[0].values, kLanes);
    FillTable(columns_, weights.data(), table.data());
    Interpolate(positions.const_data_ptr<float>(), std::span(first_rows_).first(columns_.size()),
                table.data(), {product.data_ptr<float>() + first, rows, lanes, outputs});
  }
  return product;
}

at::Tensor Ramps::WeightGradient(const at::Tensor& positions, const at::Tensor& gradient) const {
  const int64_t outputs = gradient.size(1);
  at::Tensor result = EmptyPlain({outputs, width_});
  const std::span<Lanes> weights = Scratch<0>(width_);
  const std::span<Lanes> table = Scratch<1>(first_rows_.back() + 1);
  for (int64_t first = 0; first < outputs; first += kLanes) {
    const int64_t lanes = std::min(kLanes, outputs - first);
    std::ranges::fill(table, Lanes());
    InterpolateBackward(
        positions.const_data_ptr<float>(), std::span(first_rows_).first(columns_.size()),
        {gradient.data_ptr<float>() + first, gradient.size(0), lanes, outputs}, table.data());
    FillTableBackward(columns_, table.data(), weights.data());
    kernels::Transpose(weights[0].values, width_, lanes, kLanes,
                       result.data_ptr<float>() + first * width_);
  }
  return result;
}

}  // namespace cleave
