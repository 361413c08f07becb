#include "core/crypto/masks.h"

#include <sodium.h>

#include <algorithm>

namespace cleave {

MaskKeyPair::MaskKeyPair() {
  InitSodium();
  crypto_kx_keypair(public_.data(), secret_.data());
}

MaskKeyPair::~MaskKeyPair() { sodium_memzero(secret_.data(), secret_.size()); }

std::optional<Digest> MaskKeyPair::Agree(std::string_view theirs) const {
  Digest point;
  if (theirs.size() != public_.size() ||
      crypto_scalarmult(point.data(), secret_.data(), AsBytes(theirs)) != 0) {
    return {};
  }
  const std::string_view own = public_key();
  return Hash({"masks", AsChars(point), std::min(own, theirs), std::max(own, theirs)});
}

}  // namespace cleave
