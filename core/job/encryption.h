// `merge.encryption`, as every party of a job knows it.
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
  // Reads the keys that a job's `merge` has for it.
  static Encryption Read(Fields& merge);
  // All of it, for a partner or a blob. Without a cipher, that is null. `json` is untrusted.
  Json ToJson() const;
  static absl::StatusOr<Encryption> FromJson(const Json& json);

  // INVALID_ARGUMENT: it does not work with these settings of `train`.
  absl::Status Check(const ExchangeSettings& exchange, const Precision& precision) const;

  const CipherTraits& traits() const { return TraitsOf(cipher); }
  std::string_view name() const { return traits().name; }

  Cipher cipher = Cipher::kNone;
  // Paillier's: of the key, and of the interactive layer.
  int64_t key_bits = 2048;
  int64_t out_dim = 0;
  // With masks: all of them, in the job's order.
  std::vector<std::string> partners;
};

}  // namespace cleave
