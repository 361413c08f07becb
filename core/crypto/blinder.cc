#include "core/crypto/blinder.h"

#include "sodium.h"

#include "core/base/hash.h"
#include "core/base/parallel.h"
#include "core/base/status.h"
#include "core/crypto/processor.h"

namespace cleave {

Blinder::~Blinder() { sodium_memzero(scalar_.data(), scalar_.size()); }

std::string Blinder::PublicPoint() const {
  std::array<uint8_t, kPointBytes> point;
  crypto_scalarmult_ristretto255_base(point.data(), scalar_.data());
  return std::string(AsChars(point));
}

absl::StatusOr<std::string> Blinder::Blind(std::span<const std::string_view> ids) const {
  std::string points(ids.size() * kPointBytes, '\0');
  ForEach(ids.size(), CryptoThreads(), [&](size_t i) {
    const std::string message = absl::StrCat("cleave id v1:", ids[i]);
    std::array<uint8_t, crypto_hash_sha512_BYTES> digest;
    crypto_hash_sha512(digest.data(), AsBytes(message), message.size());
    crypto_core_ristretto255_from_hash(reinterpret_cast<uint8_t*>(&points[i * kPointBytes]),
                                       digest.data());
  });
  return Reblind(points);
}

}  // namespace cleave
