// Random keys, passed as values. A key always gives the same draws, and nothing here is global, so
// jobs cannot disturb each other and no generator state has to be saved.
//
// Keys are 256 bits and draws come from ChaCha20, so draws from a secret key are secret. LibTorch's
// CPU generator, which uses 32 bits of its seed, would not do for that.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "core/base/hash.h"

namespace cleave {

class Key {
 public:
  explicit Key(int64_t seed);
  // Key(1, 2) and Key(2, 1) are independent.
  Key(int64_t seed, int64_t position) : Key(Key(seed).Fold(position)) {}
  explicit Key(const Digest& bytes) : bytes_(bytes) {}

  // A key from the operating system's randomness.
  static Key Fresh();

  // Derives an independent key for a purpose, or for a position such as a step. The order of
  // successive folds matters.
  Key Fold(std::string_view purpose) const;
  Key Fold(int64_t position) const;

  // Fills `out` with this key's uniformly random bytes. Each `stream` number gives different bytes.
  // They start `first_block` blocks into the stream.
  static constexpr size_t kBlockBytes = 64;
  void Fill(std::span<std::byte> out, uint64_t stream = 0, uint64_t first_block = 0) const;

  const Digest& bytes() const { return bytes_; }

 private:
  Digest bytes_;
};

// A sequence of independent keys. Its whole state is root() and drawn(), so SeedGenerator(g.root(),
// g.drawn()) resumes the sequence of `g`.
class SeedGenerator {
 public:
  explicit SeedGenerator(const Key& root, int64_t drawn = 0) : root_(root), drawn_(drawn) {}

  Key Next() { return root_.Fold(drawn_++); }

  const Key& root() const { return root_; }
  int64_t drawn() const { return drawn_; }

 private:
  Key root_;
  int64_t drawn_;
};

// 0 to `count` - 1, in a uniformly random order.
std::vector<int64_t> Permutation(const Key& key, int64_t count);

}  // namespace cleave
