#include "core/base/key.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <utility>

#include "absl/numeric/int128.h"
#include "absl/strings/str_cat.h"
#include "sodium.h"

namespace cleave {

Key::Key(int64_t seed) : bytes_(Hash({"seed", absl::StrCat(seed)})) {}

Key Key::Fresh() {
  InitSodium();
  Digest bytes;
  randombytes_buf(bytes.data(), bytes.size());
  return Key(bytes);
}

Key Key::Fold(std::string_view purpose) const {
  return Key(Hash({AsChars(bytes_), "purpose", purpose}));
}

Key Key::Fold(int64_t position) const {
  return Key(Hash({AsChars(bytes_), "position", absl::StrCat(position)}));
}

void Key::Fill(std::span<std::byte> out, uint64_t stream, uint64_t first_block) const {
  if (out.empty()) return;
  InitSodium();
  const auto nonce = std::bit_cast<std::array<uint8_t, crypto_stream_chacha20_NONCEBYTES>>(stream);
  std::ranges::fill(out, std::byte{0});
  auto* const bytes = reinterpret_cast<uint8_t*>(out.data());
  crypto_stream_chacha20_xor_ic(bytes, bytes, out.size(), nonce.data(), first_block, bytes_.data());
}

std::vector<int64_t> Permutation(const Key& key, int64_t count) {
  // Written out, because std::shuffle differs between libraries and all parties need one order.
  std::vector<int64_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::array<uint64_t, 512> words;
  for (uint64_t i = 0; i < order.size(); ++i) {
    if (i % words.size() == 0) key.Fill(std::as_writable_bytes(std::span(words)), i / words.size());
    // The bias of scaling a 64-bit word is at most count / 2^64.
    const uint64_t other = absl::Uint128High64(absl::uint128(words[i % words.size()]) * (i + 1));
    std::swap(order[i], order[other]);
  }
  return order;
}

}  // namespace cleave
