// The settings of `merge.encryption`, which every party of a job knows.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/fields.h"
#include "core/job/exchange.h"
#include "core/nn/precision.h"
#include "core/settings/cipher.h"

namespace cleave {

struct Encryption {
  // Reads the encryption keys of a job's `merge` section.
  static Encryption Read(Fields& merge);
  // Converts all settings, for a partner or a blob. The JSON is null if there is no cipher. `json`
  // is untrusted.
  Json ToJson() const;
  static absl::StatusOr<Encryption> FromJson(const Json& json);

  // INVALID_ARGUMENT: the cipher does not work with these settings of `train`.
  absl::Status Check(const ExchangeSettings& exchange, const Precision& precision) const;

  const CipherTraits& traits() const { return TraitsOf(cipher); }
  std::string_view name() const { return traits().name; }

  Cipher cipher = Cipher::kNone;
  // For Paillier: the key size, and the output width of the interactive layer.
  int64_t key_bits = 2048;
  int64_t out_dim = 0;
  // For masks: the names of all partners, in the job's order.
  std::vector<std::string> partners;
};

}  // namespace cleave
