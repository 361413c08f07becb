// Runs the Paillier primitives on the JSON of its input, in which integers are decimal text.
#include <iostream>

#include "core/base/document.h"
#include "core/base/status.h"
#include "core/crypto/packing.h"
#include "core/crypto/paillier.h"

namespace cleave {
namespace {

Integers Read(const Json& list) {
  Integers values;
  for (const Json& text : list) values.emplace_back(text.get<std::string>());
  return values;
}

Json Written(const Integers& values) {
  Json list = Json::array();
  for (const Integer& value : values) list.push_back(value.get_str());
  return list;
}

absl::StatusOr<Json> RunPrimitives(const Json& given) {
  constexpr size_t kThreads = 3;
  const Integers primes = Read(given.at("primes"));
  const PaillierKey key(primes.at(0), primes.at(1), kThreads);
  ABSL_ASSIGN_OR_RETURN(const PaillierPublicKey open,
                        PaillierPublicKey::Of(key.n(), key.h(), BitsOf(key.n()), kThreads));
  const Integers ciphertexts = Read(given.at("ciphertexts"));
  ABSL_ASSIGN_OR_RETURN(const Integers combined,
                        open.Combine(ciphertexts, given.at("terms"), Read(given.at("factors")),
                                     Read(given.at("addends"))));
  ABSL_ASSIGN_OR_RETURN(const PaillierKey fresh, PaillierKey::Generate(BitsOf(key.n()), kThreads));
  const Integers plaintexts = Read(given.at("plaintexts"));
  const Tiling tiling = {2, 3, 1, 2, 100, true};
  return Json{{"encrypted", Written(key.Encrypt(plaintexts))},
              {"decrypted", Written(key.Decrypt(ciphertexts))},
              {"combined", Written(combined)},
              {"masks", Written(open.FreshMasks(20))},
              {"fresh", Written({fresh.n()})},
              {"round_trip", Written(fresh.Decrypt(fresh.Encrypt(plaintexts)))},
              {"packed", Written(tiling.Pack(Read(given.at("matrix"))))}};
}

}  // namespace
}  // namespace cleave

int main() {
  const absl::Status status = cleave::Guard([]() -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(const cleave::Json found,
                          cleave::RunPrimitives(cleave::Json::parse(std::cin)));
    std::cout << found.dump();
    return absl::OkStatus();
  });
  std::cerr << status.message();
  return status.ok() ? 0 : 1;
}
