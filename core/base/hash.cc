#include "core/base/hash.h"

#include <bit>
#include <cstdlib>

#include "sodium.h"

namespace cleave {

static_assert(std::endian::native == std::endian::little,
              "Digests, frames and blobs hold numbers as they lie in memory.");

void InitSodium() {
  static const bool kReady = sodium_init() >= 0;
  // Without the system's randomness, nothing that follows would be safe.
  if (!kReady) std::abort();
}

Digest Hash(std::initializer_list<std::string_view> parts) {
  InitSodium();
  Digest digest;
  crypto_generichash_state state;
  crypto_generichash_init(&state, nullptr, 0, digest.size());
  for (const std::string_view part : parts) {
    const auto length = std::bit_cast<std::array<uint8_t, 8>>(uint64_t{part.size()});
    crypto_generichash_update(&state, length.data(), length.size());
    crypto_generichash_update(&state, AsBytes(part), part.size());
  }
  crypto_generichash_final(&state, digest.data(), digest.size());
  return digest;
}

}  // namespace cleave
