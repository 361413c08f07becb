// The grants that the owner has made, one for each peer and dataset.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/party/database.h"
#include "core/party/grant.h"

namespace cleave {

class GrantStore {
 public:
  explicit GrantStore(Database& database) : database_(database) {}

  // Replaces any earlier grant of that dataset to that peer.
  absl::Status Put(const Grant& grant) const;
  // NOT_FOUND: there is no such grant.
  absl::Status Remove(const std::string& peer, const std::string& dataset) const;

  // In order of peer and dataset.
  absl::StatusOr<std::vector<Grant>> List() const;
  absl::StatusOr<std::optional<Grant>> Find(const std::string& peer,
                                            const std::string& dataset) const;

  // The grant that allows `request` now. PERMISSION_DENIED: as from Authorize.
  absl::StatusOr<Grant> Allow(const AccessRequest& request) const;

 private:
  Database& database_;
};

}  // namespace cleave
