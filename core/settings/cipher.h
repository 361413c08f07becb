// The ciphers of `merge.encryption`, and what the rest of the program may ask about them. Code
// tests these traits and never the enum. core/channel/channel.h has each cipher's protocol.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace cleave {

enum class Cipher : uint8_t { kNone, kPaillier, kMasks };

inline constexpr size_t kMaskedValueBytes = 8;

struct CipherTraits {
  std::string_view name;
  Cipher cipher;
  bool encrypts = false;
  // The leader sees only the sum of all partners' activations, so no partner can be left out.
  bool sums_partners = false;
  // The merge's weights on a partner's activations are split in two secret shares, and the leader
  // sees only their product with the activations. Each batch then takes several round trips.
  bool shares_weights = false;
  // The `merge.kind` that the cipher needs, if any, and the error for a job with another kind.
  std::string_view merge_kind;
  std::string_view wrong_merge;
  // A warning about what the cipher still reveals.
  std::string_view caution;
};

// In the order of the enum.
inline constexpr CipherTraits kCiphers[] = {
    {.name = "none", .cipher = Cipher::kNone},
    {.name = "paillier",
     .cipher = Cipher::kPaillier,
     .encrypts = true,
     .shares_weights = true,
     .merge_kind = "interactive",
     .wrong_merge = "paillier needs kind: interactive, and an out_dim.",
     .caution = "Paillier still shows the leader a linear image of each partner's activations, and "
                "does not hide labels."},
    {.name = "masks",
     .cipher = Cipher::kMasks,
     .encrypts = true,
     .sums_partners = true,
     .merge_kind = "sum",
     .wrong_merge = "masks need kind: sum.",
     .caution = "Masks still show the leader the sum of the partners' activations, and do not hide "
                "labels."},
};

constexpr const CipherTraits& TraitsOf(Cipher cipher) {
  return kCiphers[static_cast<size_t>(cipher)];
}

}  // namespace cleave
