#include "core/crypto/ristretto.h"

#include <atomic>

#include "sodium.h"

#include "core/base/hash.h"
#include "core/base/parallel.h"
#include "core/base/status.h"
#include "core/crypto/processor.h"

namespace cleave {

static_assert(kPointBytes == crypto_core_ristretto255_BYTES);

Scalar FreshScalar() {
  InitSodium();
  Scalar scalar;
  crypto_core_ristretto255_scalar_random(scalar.data());
  return scalar;
}

std::string PointTimes(const Scalar& scalar, std::string_view point) {
  std::array<uint8_t, kPointBytes> product;
  const bool valid =
      crypto_scalarmult_ristretto255(product.data(), scalar.data(), AsBytes(point)) == 0;
  return valid ? std::string(AsChars(product)) : "";
}

absl::StatusOr<std::string> EachPoint(size_t count,
                                      const std::function<std::string(size_t)>& point) {
  // Fewer points than this are not worth starting a thread for.
  constexpr size_t kRunPoints = 4;
  std::string points(count * kPointBytes, '\0');
  std::atomic<bool> valid = true;
  ForEachRun(count, kRunPoints, CryptoThreads(), [&](size_t first, size_t size) {
    for (size_t i = first; i < first + size; ++i) {
      if (point(i).copy(&points[i * kPointBytes], kPointBytes) == 0) valid = false;
    }
  });
  if (!valid) return Invalid("an invalid curve point");
  return points;
}

absl::StatusOr<std::string> PointsTimes(const Scalar& scalar, std::string_view points) {
  if (points.size() % kPointBytes != 0) return Invalid("a part of a point");
  return EachPoint(points.size() / kPointBytes,
                   [&](size_t i) { return PointTimes(scalar, PointAt(points, i)); });
}

}  // namespace cleave
