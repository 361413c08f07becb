// The hash chain over the audit log. An entry gets a link when it ends, which covers all of it. A
// peer's call also gets one when it begins, which covers who asked for what, and when. Each link's
// hash takes in the one before. docs/internals/formats.md has the bytes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/party/database.h"

namespace cleave {

struct ChainHead {
  bool operator==(const ChainHead&) const = default;

  int64_t links = 0;
  // The last link's, in hex. Empty without one.
  std::string hash;
};

class AuditChain {
 public:
  explicit AuditChain(Database& database) : database_(database) {}

  // Call these two within a transaction. The second is for the entries after the last chained one,
  // which a release without the chain wrote.
  absl::Status Link(int64_t entry, bool ended) const;
  absl::Status LinkUnchained() const;
  absl::StatusOr<bool> HasUnchained() const;

  absl::StatusOr<ChainHead> Head() const;

  // Computes every hash again, and returns the head. DATA_LOSS, with the first entry at fault: one
  // was changed, removed or put in, or the chain does not lead through `earlier`.
  absl::StatusOr<ChainHead> Verify(const ChainHead& earlier = {}) const;

 private:
  Database& database_;
};

}  // namespace cleave
