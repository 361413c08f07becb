// The oblivious pseudorandom function of RFC 9497, in its base mode, with ristretto255 and SHA-512.
// A client learns the function's output for its inputs, and the key's holder learns nothing of
// them. The RFC's BlindEvaluate is PointsTimes. Everything here computes on CryptoThreads().
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

#include "core/crypto/ristretto.h"

namespace cleave {

inline constexpr size_t kLongestOprfInput = 65535;

using OprfOutput = std::array<uint8_t, 64>;

// The RFC's HashToGroup.
std::string OprfPoint(std::string_view input);

// The hash that ends Finalize, of an input and its point under the key.
OprfOutput OprfHash(std::string_view input, std::string_view keyed_point);

// Evaluate: the output for the key's holder.
OprfOutput EvaluateOprf(const Scalar& key, std::string_view input);

// The client's side, for several inputs at once.
class OprfQuery {
 public:
  // `blinds` has a fresh scalar for each input.
  OprfQuery(std::vector<std::string> inputs, std::vector<Scalar> blinds);

  // A point for each input, for the key's holder.
  const std::string& points() const { return points_; }

  // The outputs for as many of the first inputs as there are `evaluated` points, which are
  // untrusted. INVALID_ARGUMENT: there are too many, or one is not valid.
  absl::StatusOr<std::vector<OprfOutput>> Finalize(std::string_view evaluated) const;

 private:
  std::vector<std::string> inputs_;
  std::vector<Scalar> blinds_;
  std::string points_;
};

}  // namespace cleave
