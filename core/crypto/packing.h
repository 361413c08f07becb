#pragma once

// Real numbers as integers, and many of those in one plaintext.

#include <optional>

#include "core/crypto/integers.h"

namespace cleave {

// Multiples of 2^-fraction, of a size below 2^whole.
struct FixedPoint {
  constexpr size_t bits() const { return whole + fraction; }

  // Each times `factor`, to the nearest. Nothing if one is out of range.
  std::optional<Integers> Encode(std::span<const float> values, double factor = 1) const;
  // False if one is.
  bool Decode(std::span<const Integer> values, std::span<float> out) const;

  size_t whole;
  size_t fraction;
};

// A row-major matrix cut into tiles, each of which is one integer, with a signed slot for each of
// its values. Sums and multiples of those integers are the same of their slots.
struct Tiling {
  size_t down() const { return (rows + height - 1) / height; }
  size_t across() const { return (columns + width - 1) / width; }
  size_t tiles() const { return down() * across(); }

  Integers Pack(std::span<const Integer> matrix) const;
  // From residues modulo `n`. Nothing if one holds more than its slots.
  std::optional<Integers> Unpack(std::span<const Integer> packed, const Integer& n) const;

  size_t rows;
  size_t columns;
  // Of a tile.
  size_t height;
  size_t width;
  size_t slot_bits;
  // Whether the tiles are listed downward first.
  bool downward;
};

}  // namespace cleave
