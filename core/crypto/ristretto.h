// Scalars and points of ristretto255, from libsodium. A list of points is their bytes, joined.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace cleave {

inline constexpr size_t kPointBytes = 32;

using Scalar = std::array<uint8_t, 32>;

inline std::string_view PointAt(std::string_view points, size_t position) {
  return points.substr(position * kPointBytes, kPointBytes);
}

// Uniform, and not 0.
Scalar FreshScalar();

// Empty if `point` is not a point of the group, or is its identity.
std::string PointTimes(const Scalar& scalar, std::string_view point);

// These two compute on CryptoThreads(). The first joins `point(i)` for each i, and the second
// multiplies each of the untrusted `points`. INVALID_ARGUMENT: one of them is empty, or not valid.
absl::StatusOr<std::string> EachPoint(size_t count,
                                      const std::function<std::string(size_t)>& point);
absl::StatusOr<std::string> PointsTimes(const Scalar& scalar, std::string_view points);

}  // namespace cleave
