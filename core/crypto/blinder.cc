#include "core/crypto/blinder.h"

#include "sodium.h"

#include "core/base/hash.h"
#include "core/base/status.h"

namespace cleave {

static_assert(kPointBytes == crypto_core_ristretto255_BYTES);

Blinder::Blinder() {
  InitSodium();
  crypto_core_ristretto255_scalar_random(scalar_.data());
}

Blinder::~Blinder() { sodium_memzero(scalar_.data(), scalar_.size()); }

absl::StatusOr<std::string> Blinder::Blind(std::span<const std::string_view> ids) const {
  std::string points;
  for (const std::string_view id : ids) {
    const std::string message = absl::StrCat("cleave id v1:", id);
    std::array<uint8_t, crypto_hash_sha512_BYTES> digest;
    crypto_hash_sha512(digest.data(), AsBytes(message), message.size());
    std::array<uint8_t, kPointBytes> point;
    crypto_core_ristretto255_from_hash(point.data(), digest.data());
    points += AsChars(point);
  }
  return Reblind(points);
}

absl::StatusOr<std::string> Blinder::Reblind(std::string_view points) const {
  if (points.size() % kPointBytes != 0) return Invalid("a part of a point");
  std::string blinded(points.size(), '\0');
  for (size_t at = 0; at < points.size(); at += kPointBytes) {
    if (crypto_scalarmult_ristretto255(reinterpret_cast<uint8_t*>(&blinded[at]), scalar_.data(),
                                       AsBytes(points) + at) != 0) {
      return Invalid("an invalid curve point");
    }
  }
  return blinded;
}

}  // namespace cleave
