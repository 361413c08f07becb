// An AlignmentCache that keeps a party's most recent alignments in its database. Thread-safe.

#pragma once

#include "core/align/align.h"
#include "core/party/database.h"

namespace cleave {

class AlignmentStore final : public AlignmentCache {
 public:
  explicit AlignmentStore(Database& database) : database_(database) {}

  absl::StatusOr<std::optional<v1::KeptAlignment>> Find(const Digest& key) override;
  absl::Status Keep(const Digest& key, const v1::KeptAlignment& alignment) override;

 private:
  Database& database_;
};

}  // namespace cleave
