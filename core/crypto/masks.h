#pragma once

// A single-use X25519 key pair, with which two partners agree on the masks of a masked sum.

#include <optional>
#include <string>

#include "core/base/hash.h"

namespace cleave {

class MaskKeyPair {
 public:
  // Generates a pair from the operating system's randomness.
  MaskKeyPair();
  MaskKeyPair(const MaskKeyPair&) = default;
  MaskKeyPair& operator=(const MaskKeyPair&) = default;
  ~MaskKeyPair();

  std::string_view public_key() const { return AsChars(public_); }

  // The secret shared with the holder of the untrusted public key `theirs`. Nothing if `theirs` is
  // not a valid public key.
  std::optional<Digest> Agree(std::string_view theirs) const;

 private:
  Digest public_;
  Digest secret_;
};

}  // namespace cleave
