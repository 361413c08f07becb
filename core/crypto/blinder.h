// The commutative cipher of Diffie-Hellman set intersection, on ristretto255: an id x under the
// secret scalar a is a·H(x), and b·(a·H(x)) = a·(b·H(x)). H is SHA-512 with a fixed prefix, then
// libsodium's map to the group. core/align/ecdh_psi.h has the protocol.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

#include "core/crypto/ristretto.h"

namespace cleave {

// Holds one secret scalar, fresh from the operating system. It computes on CryptoThreads(), and is
// safe from any thread.
class Blinder {
 public:
  Blinder() = default;
  Blinder(const Blinder&) = delete;
  Blinder& operator=(const Blinder&) = delete;
  ~Blinder();

  // The group's generator under this scalar.
  std::string PublicPoint() const;

  // One point for each id, in order.
  absl::StatusOr<std::string> Blind(std::span<const std::string_view> ids) const;

  // Blinds untrusted points again, with this scalar, and keeps their order.
  // INVALID_ARGUMENT: one of them is not a point of the group, or is its identity.
  absl::StatusOr<std::string> Reblind(std::string_view points) const {
    return PointsTimes(scalar_, points);
  }

 private:
  Scalar scalar_ = FreshScalar();
};

}  // namespace cleave
