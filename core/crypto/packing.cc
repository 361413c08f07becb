#include "core/crypto/packing.h"

#include <cmath>

namespace cleave {
namespace {

// The index in the matrix of a slot's value. Nothing if the slot lies beyond the matrix's edge.
std::optional<size_t> PlaceOf(const Tiling& tiling, size_t tile, size_t slot) {
  const size_t down = tiling.downward ? tile % tiling.down() : tile / tiling.across();
  const size_t across = tiling.downward ? tile / tiling.down() : tile % tiling.across();
  const size_t row = down * tiling.height + slot / tiling.width;
  const size_t column = across * tiling.width + slot % tiling.width;
  if (row >= tiling.rows || column >= tiling.columns) return {};
  return row * tiling.columns + column;
}

}  // namespace

std::optional<Integers> FixedPoint::Encode(std::span<const float> values, double factor) const {
  const double bound = std::ldexp(1, static_cast<int>(bits()));
  Integers integers;
  integers.reserve(values.size());
  for (const float value : values) {
    const double scaled = std::round(std::ldexp(value * factor, static_cast<int>(fraction)));
    if (std::isnan(scaled) || std::abs(scaled) >= bound) return {};
    integers.emplace_back(scaled);
  }
  return integers;
}

bool FixedPoint::Decode(std::span<const Integer> values, std::span<float> out) const {
  for (size_t i = 0; i < values.size(); ++i) {
    if (BitsOf(values[i]) > bits()) return false;
    out[i] = static_cast<float>(std::ldexp(values[i].get_d(), -static_cast<int>(fraction)));
  }
  return true;
}

Integers Tiling::Pack(std::span<const Integer> matrix) const {
  Integers packed(tiles());
  for (size_t tile = 0; tile < packed.size(); ++tile) {
    for (size_t slot = height * width; slot-- > 0;) {
      packed[tile] <<= slot_bits;
      if (const std::optional<size_t> place = PlaceOf(*this, tile, slot)) {
        packed[tile] += matrix[*place];
      }
    }
  }
  return packed;
}

std::optional<Integers> Tiling::Unpack(std::span<const Integer> packed, const Integer& n) const {
  const Integer half = Integer(1) << (slot_bits - 1);
  const Integer wrap = 2 * half;
  Integers matrix(rows * columns);
  for (size_t tile = 0; tile < packed.size(); ++tile) {
    Integer rest = Reduced(packed[tile], n);
    if (2 * rest > n) rest -= n;
    for (size_t slot = 0; slot < height * width; ++slot) {
      const Integer value = Reduced(rest + half, wrap) - half;
      rest = (rest - value) >> slot_bits;
      if (const std::optional<size_t> place = PlaceOf(*this, tile, slot)) matrix[*place] = value;
    }
    if (rest != 0) return {};
  }
  return matrix;
}

}  // namespace cleave
