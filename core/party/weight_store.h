// The safetensors files that jobs may warm-start from, as bytes. core/part/stored.h decodes them.
#pragma once

#include <string>
#include <string_view>

#include "core/party/named.h"

namespace cleave {

class WeightStore {
 public:
  // Below the largest value that SQLite stores.
  static constexpr int64_t kLargestFile = 900'000'000;

  explicit WeightStore(Database& database) : database_(database) {}

  // ALREADY_EXISTS: the name is registered with other weights, and `replace` is kNo.
  absl::Status Put(const std::string& name, std::string_view bytes, Replace replace) const;
  // NOT_FOUND, with the command that would add them.
  absl::StatusOr<std::string> Get(const std::string& name) const;

 private:
  Database& database_;
};

}  // namespace cleave
