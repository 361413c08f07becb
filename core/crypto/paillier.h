#pragma once

// Paillier's cipher with g = n + 1, and with the randomisers of Damgård, Jurik and Nielsen: powers
// of one n-th residue h. A plaintext is any integer, taken modulo n. All randomness comes from the
// operating system. Each key works on the `threads` that it is given.

#include "absl/status/statusor.h"

#include "core/crypto/powers.h"

namespace cleave {

// What the holder of the primes can do.
class PaillierKey {
 public:
  // `bits`, those of n, are a multiple of 16.
  static absl::StatusOr<PaillierKey> Generate(size_t bits, size_t threads);

  // The primes are 3 modulo 4, and p - 1 and q - 1 share no factor but 2.
  PaillierKey(const Integer& p, const Integer& q, size_t threads);

  const Integer& n() const { return n_; }
  const Integer& h() const { return h_; }

  Integers Encrypt(std::span<const Integer> plaintexts) const;
  // From 0 up to n.
  Integers Decrypt(std::span<const Integer> ciphertexts) const;

 private:
  // The work modulo one prime, or its square.
  struct Half {
    Half(const Integer& own, const Integer& other, const Integer& h, size_t threads);

    Integer Decrypt(const Integer& ciphertext) const;

    Integer prime;
    Integer square;
    Integer unscale;
    FixedBase randomisers;
  };

  size_t threads_;
  Integer n_;
  Integer square_;
  Integer h_;
  Half p_;
  Half q_;
  // Of q modulo p, and the same for their squares.
  Integer inverse_;
  Integer square_inverse_;
};

// What anyone else can do.
class PaillierPublicKey {
 public:
  // `n` and `h` are untrusted. INVALID_ARGUMENT: they are no key of that many bits.
  static absl::StatusOr<PaillierPublicKey> Of(const Integer& n, const Integer& h, size_t bits,
                                              size_t threads);

  const Integer& n() const { return n_; }

  // Uniform below n, within 2^-128.
  Integers FreshMasks(size_t count) const;

  // `ciphertexts` are groups of `terms`, and `factors` rows of as many. For each group and row, it
  // gives the sum of the products, plus one of `addends`. Every result is randomised anew, so that
  // the key's holder learns its plaintext alone. INVALID_ARGUMENT: one is not a ciphertext.
  absl::StatusOr<Integers> Combine(std::span<const Integer> ciphertexts, size_t terms,
                                   std::span<const Integer> factors,
                                   std::span<const Integer> addends) const;

 private:
  PaillierPublicKey(const Integer& n, const Integer& h, size_t threads);

  size_t threads_;
  Integer n_;
  Integer square_;
  FixedBase randomisers_;
};

}  // namespace cleave
