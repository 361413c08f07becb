#include "core/crypto/oprf.h"

#include <utility>

#include "sodium.h"

#include "core/base/hash.h"
#include "core/base/status.h"
#include "core/crypto/require.h"

namespace cleave {
namespace {

using std::string_view_literals::operator""sv;

OprfOutput Sha512(std::string_view message) {
  OprfOutput digest;
  crypto_hash_sha512(digest.data(), AsBytes(message), message.size());
  return digest;
}

// By Montgomery's trick, with one inversion for all.
std::vector<Scalar> InversesOf(std::span<const Scalar> scalars) {
  std::vector<Scalar> inverses(scalars.size());
  Scalar product = {1};
  for (size_t i = 0; i < scalars.size(); ++i) {
    inverses[i] = product;
    crypto_core_ristretto255_scalar_mul(product.data(), inverses[i].data(), scalars[i].data());
  }
  Scalar rest;
  Require(crypto_core_ristretto255_scalar_invert(rest.data(), product.data()) == 0);
  for (size_t i = scalars.size(); i-- > 0;) {
    const Scalar before = inverses[i];
    const Scalar through = rest;
    crypto_core_ristretto255_scalar_mul(inverses[i].data(), before.data(), through.data());
    crypto_core_ristretto255_scalar_mul(rest.data(), through.data(), scalars[i].data());
  }
  return inverses;
}

std::string WithLength(std::string_view bytes) {
  return absl::StrCat(
      std::string{static_cast<char>(bytes.size() >> 8), static_cast<char>(bytes.size())}, bytes);
}

}  // namespace

// With expand_message_xmd of RFC 9380, for 64 bytes. The tag ends with its own length.
std::string OprfPoint(std::string_view input) {
  constexpr std::string_view kTag = "HashToGroup-OPRFV1-\0-ristretto255-SHA512\x28"sv;
  const OprfOutput first = Sha512(absl::StrCat(std::string(128, '\0'), input, "\0\x40\0"sv, kTag));
  const OprfOutput uniform = Sha512(absl::StrCat(AsChars(first), "\1", kTag));
  std::array<uint8_t, kPointBytes> point;
  crypto_core_ristretto255_from_hash(point.data(), uniform.data());
  return std::string(AsChars(point));
}

OprfOutput OprfHash(std::string_view input, std::string_view keyed_point) {
  return Sha512(absl::StrCat(WithLength(input), WithLength(keyed_point), "Finalize"));
}

OprfOutput EvaluateOprf(const Scalar& key, std::string_view input) {
  return OprfHash(input, PointTimes(key, OprfPoint(input)));
}

OprfQuery::OprfQuery(std::vector<std::string> inputs, std::vector<Scalar> blinds)
    : inputs_(std::move(inputs)),
      blinds_(std::move(blinds)),
      points_(EachPoint(inputs_.size(), [&](size_t i) {
                return PointTimes(blinds_[i], OprfPoint(inputs_[i]));
              }).value()) {}

absl::StatusOr<std::vector<OprfOutput>> OprfQuery::Finalize(std::string_view evaluated) const {
  if (evaluated.size() > points_.size() || evaluated.size() % kPointBytes != 0)
    return Invalid("other points than it was asked for");
  std::vector<OprfOutput> outputs(evaluated.size() / kPointBytes);
  if (outputs.empty()) return outputs;
  const std::vector<Scalar> inverses = InversesOf(std::span(blinds_).first(outputs.size()));
  ABSL_ASSIGN_OR_RETURN(const std::string keyed, EachPoint(outputs.size(), [&](size_t i) {
                          return PointTimes(inverses[i], PointAt(evaluated, i));
                        }));
  for (size_t i = 0; i < outputs.size(); ++i) outputs[i] = OprfHash(inputs_[i], PointAt(keyed, i));
  return outputs;
}

}  // namespace cleave
