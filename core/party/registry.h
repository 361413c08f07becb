// The peers, datasets, weights and grants that an owner has set up. Every call goes to the
// database, so a running daemon sees what the CLI has just changed. Safe from any thread.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/data/dataset.h"
#include "core/party/card.h"
#include "core/party/database.h"
#include "core/party/policy.h"
#include "core/tensor/safetensors.h"

namespace cleave {

enum class Replace : uint8_t { kNo, kYes };

struct DatasetSource {
  // Or a folder.
  Path file;
  TableOptions options;
};

class Registry {
 public:
  // Tables are read within `budget`.
  Registry(Database& database, MemoryBudget budget)
      : database_(database), budget_(std::move(budget)) {}

  // Pins the card's certificate, address and proxy. ALREADY_EXISTS: the name is pinned to another
  // certificate and is not to be replaced, or the certificate is another peer's.
  absl::Status Trust(const Card& card, Replace replace) const;

  // NOT_FOUND, with the command that would add it.
  absl::StatusOr<Card> Peer(std::string_view name) const;

  // In order of name.
  absl::StatusOr<std::vector<std::string>> PeerNames() const;

  // Removes a peer's pin and its grants. NOT_FOUND: it has none.
  absl::Status Untrust(std::string_view name) const;

  // The name of the peer that this PEM certificate is pinned for.
  // UNAUTHENTICATED: it is not pinned, or is out of date.
  absl::StatusOr<std::string> Authenticate(std::string_view certificate) const;

  // Reads `file` to check it, then remembers its path; the table stays where it is.
  // ALREADY_EXISTS: the name stands for another file or options, and is not to be replaced.
  absl::StatusOr<Dataset> AddDataset(const std::string& name, const Path& file,
                                     const TableOptions& options, Replace replace) const;
  // NOT_FOUND, with the command that would add it.
  absl::StatusOr<DatasetSource> Source(const std::string& name) const;

  // Reads the dataset's file as it is now. NOT_FOUND: as from Source.
  absl::StatusOr<Dataset> ReadDataset(const std::string& name) const;

  // Checks a safetensors file, and keeps a copy. ALREADY_EXISTS: the name stands for other weights,
  // and is not to be replaced.
  absl::StatusOr<Safetensors> AddWeights(const std::string& name, const Path& file,
                                         Replace replace) const;

  // NOT_FOUND, with the command that would add them.
  absl::StatusOr<Safetensors> ReadWeights(const std::string& name) const;

  // Replaces any earlier grant of that dataset to that peer, and returns it with the columns
  // spelled as in the file. NOT_FOUND or INVALID_ARGUMENT: it names something that is not there.
  absl::StatusOr<Grant> AddGrant(Grant grant) const;

  absl::StatusOr<std::vector<Grant>> Grants() const;
  absl::StatusOr<std::optional<Grant>> FindGrant(const std::string& peer,
                                                 const std::string& dataset) const;

  // NOT_FOUND: there is no such grant.
  absl::Status Revoke(const std::string& peer, const std::string& dataset) const;

  // The grant that allows `request` now. PERMISSION_DENIED: as from Authorize.
  absl::StatusOr<Grant> Allow(const AccessRequest& request) const;

  // The grant's dataset, with only its columns.
  absl::StatusOr<Dataset> ReadGranted(const Grant& grant) const;

 private:
  // NOT_FOUND for `name`, among the names that `sql` lists.
  absl::Status Unknown(std::string_view what, std::string_view name, const char* sql,
                       std::string_view command) const;

  Database& database_;
  MemoryBudget budget_;
};

}  // namespace cleave
