#pragma once

// What two partners need to agree on masks: an X25519 key pair that is used once.

#include <optional>
#include <string>

#include "core/base/hash.h"

namespace cleave {

class MaskKeyPair {
 public:
  // Fresh from the operating system.
  MaskKeyPair();
  MaskKeyPair(const MaskKeyPair&) = default;
  MaskKeyPair& operator=(const MaskKeyPair&) = default;
  ~MaskKeyPair();

  std::string_view public_key() const { return AsChars(public_); }

  // The secret that the holder of the untrusted key `theirs` also comes to. Nothing if it is no
  // public key.
  std::optional<Digest> Agree(std::string_view theirs) const;

 private:
  Digest public_;
  Digest secret_;
};

}  // namespace cleave
