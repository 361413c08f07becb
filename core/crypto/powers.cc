#include "core/crypto/powers.h"

#include <algorithm>
#include <utility>

namespace cleave {
namespace {

constexpr size_t kFixedWindow = 8;

void MultiplyBy(const Integer& factor, const Integer& modulus, Integer& product) {
  thread_local Integer wide;
  mpz_mul(wide.get_mpz_t(), product.get_mpz_t(), factor.get_mpz_t());
  mpz_tdiv_r(product.get_mpz_t(), wide.get_mpz_t(), modulus.get_mpz_t());
}

void Square(size_t times, const Integer& modulus, Integer& value) {
  for (size_t i = 0; i < times; ++i) MultiplyBy(value, modulus, value);
}

// The powers of `base` from 0 to 2^window - 1.
Integers SmallPowers(const Integer& base, size_t window, const Integer& modulus) {
  Integers powers = {1, base};
  powers.resize(size_t{1} << window);
  for (size_t i = 2; i < powers.size(); ++i) MultiplyBy(base, modulus, powers[i] = powers[i - 1]);
  return powers;
}

size_t DigitOf(const Integer& value, size_t place, size_t window) {
  size_t digit = 0;
  for (size_t bit = 0; bit < window; ++bit) {
    digit |= static_cast<size_t>(mpz_tstbit(value.get_mpz_t(), place * window + bit)) << bit;
  }
  return digit;
}

// The window size that needs the fewest multiplications, among those whose tables stay small.
size_t WindowFor(size_t bases, size_t rows, size_t bits) {
  constexpr size_t kMostEntries = 1 << 16;
  const auto cost = [&](size_t window) {
    return (size_t{1} << window) + rows * ((bits + window - 1) / window);
  };
  size_t best = 1;
  for (size_t window = 2; window <= 12 && bases << window <= kMostEntries; ++window) {
    if (cost(window) < cost(best)) best = window;
  }
  return best;
}

}  // namespace

FixedBase::FixedBase(const Integer& base, Integer modulus, size_t exponent_bits, size_t threads)
    : modulus_(std::move(modulus)), table_((exponent_bits + kFixedWindow - 1) / kFixedWindow) {
  Integers firsts(table_.size(), Reduced(base, modulus_));
  for (size_t i = 1; i < firsts.size(); ++i)
    Square(kFixedWindow, modulus_, firsts[i] = firsts[i - 1]);
  ForEach(table_.size(), threads,
          [&](size_t i) { table_[i] = SmallPowers(firsts[i], kFixedWindow, modulus_); });
}

Integer FixedBase::Power(const Integer& exponent) const {
  Integer power = 1;
  for (size_t place = 0; place < table_.size(); ++place) {
    MultiplyBy(table_[place][DigitOf(exponent, place, kFixedWindow)], modulus_, power);
  }
  return power;
}

std::optional<Integers> ProductsOfPowers(std::span<const Integer> bases,
                                         std::span<const Integer> exponents, const Integer& modulus,
                                         size_t threads) {
  size_t bits = 0;
  for (const Integer& exponent : exponents) bits = std::max(bits, BitsOf(exponent));
  // Added to every exponent, so that none is negative. One inverse then cancels its effect.
  const Integer offset = Integer(1) << bits;
  Integer excess = 1;
  for (const Integer& base : bases) MultiplyBy(base, modulus, excess);
  Square(bits, modulus, excess);
  if (mpz_invert(excess.get_mpz_t(), excess.get_mpz_t(), modulus.get_mpz_t()) == 0) return {};

  Integers products(exponents.size() / bases.size(), 1);
  const size_t window = WindowFor(bases.size(), products.size(), bits + 1);
  std::vector<Integers> tables(bases.size());
  ForEach(bases.size(), threads,
          [&](size_t i) { tables[i] = SmallPowers(bases[i], window, modulus); });
  ForEach(products.size(), threads, [&](size_t row) {
    Integers raised(bases.size());
    for (size_t i = 0; i < bases.size(); ++i)
      raised[i] = exponents[row * bases.size() + i] + offset;
    for (size_t place = bits / window + 1; place-- > 0;) {
      Square(window, modulus, products[row]);
      for (size_t i = 0; i < bases.size(); ++i) {
        MultiplyBy(tables[i][DigitOf(raised[i], place, window)], modulus, products[row]);
      }
    }
    MultiplyBy(excess, modulus, products[row]);
  });
  return products;
}

}  // namespace cleave
