#pragma once

// Modular powers that share their work. Neither takes constant time.

#include <optional>

#include "core/crypto/integers.h"

namespace cleave {

// One base, whose powers take a multiplication for each byte of the exponent, and no squaring.
class FixedBase {
 public:
  FixedBase(const Integer& base, Integer modulus, size_t exponent_bits, size_t threads);

  // `exponent` is not negative, and has at most that many bits.
  Integer Power(const Integer& exponent) const;

 private:
  Integer modulus_;
  // For each byte's place, the powers for its 256 values.
  std::vector<Integers> table_;
};

// For each row of `exponents`, which is as long as `bases` and may be negative, the product of the
// bases' powers (Straus's method). Nothing if a base has no inverse.
std::optional<Integers> ProductsOfPowers(std::span<const Integer> bases,
                                         std::span<const Integer> exponents, const Integer& modulus,
                                         size_t threads);

}  // namespace cleave
