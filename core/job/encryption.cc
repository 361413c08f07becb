#include "core/job/encryption.h"

#include <set>

#include "core/base/limits.h"
#include "core/base/status.h"
#include "core/base/text.h"

namespace cleave {
namespace {

constexpr size_t kMostMaskedPartners = 1024;

absl::Status CheckMasks(const std::vector<std::string>& partners, const WireFormat& wire) {
  if (partners.size() < 2) {
    return Invalid("merge.encryption: masks need two or more partners, as with one partner the ",
                   "sum reveals its activations. Add a partner, or use kind: interactive with "
                   "encryption: paillier.");
  }
  if (partners.size() > kMostMaskedPartners ||
      std::set(partners.begin(), partners.end()).size() < partners.size()) {
    return Invalid("merge.encryption: masks take at most ", kMostMaskedPartners,
                   " partners, each once.");
  }
  if (wire.kind != WireKind::kInt8 && wire.kind != WireKind::kInt4) return absl::OkStatus();
  return Invalid("train.wire: ", wire.name, " has a scale for each row, which masks cannot hide. ",
                 "Use float32, float16 or bfloat16.");
}

}  // namespace

Encryption Encryption::Read(Fields& merge) {
  Encryption encryption = {merge.Choice("encryption", kCiphers, "none").cipher};
  encryption.key_bits = merge.Int("key_bits", {2048, 4096}, encryption.key_bits);
  if (encryption.key_bits % 256 != 0) {
    merge.Fail("key_bits", "expected a multiple of 256, such as 2048 or 3072.");
  }
  if (encryption.traits().shares_weights) {
    encryption.out_dim = merge.Int("out_dim", {1, kMaxElements});
  } else if (merge.Has("key_bits")) {
    merge.Fail("key_bits", "it goes with encryption: paillier. Add that, or remove this.");
  }
  return encryption;
}

Json Encryption::ToJson() const {
  if (!traits().encrypts) return nullptr;
  if (traits().sums_partners) return {{"encryption", name()}, {"partners", partners}};
  return {{"encryption", name()}, {"key_bits", key_bits}, {"out_dim", out_dim}};
}

absl::StatusOr<Encryption> Encryption::FromJson(const Json& json) {
  Fields fields(json, "merge");
  Encryption encryption = Read(fields);
  encryption.partners = fields.Texts("partners");
  ABSL_RETURN_IF_ERROR(fields.Finish());
  for (const std::string& partner : encryption.partners) {
    ABSL_RETURN_IF_ERROR(At("merge.partners", CheckName("party's name", partner)));
  }
  return encryption;
}

absl::Status Encryption::Check(const ExchangeSettings& exchange, const Precision& precision) const {
  if (traits().sums_partners) return CheckMasks(partners, exchange.wire);
  if (!traits().shares_weights) return absl::OkStatus();
  if (exchange.pipeline != 1) {
    return Invalid("train.pipeline: under Paillier each step needs the one before. Remove it.");
  }
  if (!exchange.wire.exact()) {
    return Invalid("train.wire: under Paillier only ciphertexts are sent. Remove it.");
  }
  if (!precision.scales()) return absl::OkStatus();
  return Invalid("train.precision: Paillier cannot skip a step that overflows float16. Use ",
                 "bfloat16 or float32.");
}

}  // namespace cleave
