#pragma once

// Modular exponentiation that shares work between many powers. Nothing here is constant-time.

#include <optional>

#include "core/crypto/integers.h"

namespace cleave {

// Precomputes powers of one base. A power then costs one multiplication for each byte of the
// exponent, and no squaring.
class FixedBase {
 public:
  FixedBase(const Integer& base, Integer modulus, size_t exponent_bits, size_t threads);

  // `exponent` must not be negative, and must have at most `exponent_bits` bits.
  Integer Power(const Integer& exponent) const;

 private:
  Integer modulus_;
  // For each byte position in the exponent, the powers for that byte's 256 values.
  std::vector<Integers> table_;
};

// For each row of `exponents`, the product of the `bases` raised to that row (Straus's method). A
// row has one exponent for each base, which may be negative. Nothing if a base has no inverse.
std::optional<Integers> ProductsOfPowers(std::span<const Integer> bases,
                                         std::span<const Integer> exponents, const Integer& modulus,
                                         size_t threads);

}  // namespace cleave
