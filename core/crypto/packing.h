#pragma once

// Encodes real numbers as fixed-point integers, and packs many of them into one Paillier plaintext.

#include <optional>

#include "core/crypto/integers.h"

namespace cleave {

// A fixed-point format: multiples of 2^-fraction, with a magnitude below 2^whole.
struct FixedPoint {
  constexpr size_t bits() const { return whole + fraction; }

  // Multiplies each value by `factor`, and rounds to the nearest. Nothing if any is out of range.
  std::optional<Integers> Encode(std::span<const float> values, double factor = 1) const;
  // False if any value is out of range.
  bool Decode(std::span<const Integer> values, std::span<float> out) const;

  size_t whole;
  size_t fraction;
};

// Splits a row-major matrix into tiles. Each tile is packed into one integer, with a signed slot
// for each value. Adding or scaling the packed integers adds or scales every slot.
struct Tiling {
  size_t down() const { return (rows + height - 1) / height; }
  size_t across() const { return (columns + width - 1) / width; }
  size_t tiles() const { return down() * across(); }

  Integers Pack(std::span<const Integer> matrix) const;
  // `packed` are residues modulo `n`. Nothing if one of them overflows its slots.
  std::optional<Integers> Unpack(std::span<const Integer> packed, const Integer& n) const;

  size_t rows;
  size_t columns;
  // The size of one tile.
  size_t height;
  size_t width;
  size_t slot_bits;
  // Whether the tiles are listed in column-major order.
  bool downward;
};

}  // namespace cleave
