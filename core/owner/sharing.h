// What the owner offers to jobs: datasets, starting weights, and the grants that share them. Each
// change is one transaction with its entry in the audit log.
#pragma once

#include <string>
#include <string_view>

#include "core/party/folder.h"

namespace cleave {

// Reads the table to check it, and stores its path under `name`.
absl::StatusOr<Dataset> AddDataset(const PartyFolder& party, const std::string& name,
                                   const DatasetSource& source, Replace replace);

// Forgets a dataset, and any snapshot of it. A file stays where it is.
// FAILED_PRECONDITION: it is granted, or an alias scores from it.
absl::Status RemoveDataset(const PartyFolder& party, const std::string& name);

// `bytes` are the contents of a weights file (see WeightsFile).
absl::Status AddWeights(const PartyFolder& party, const std::string& name, std::string_view bytes,
                        Replace replace);

// `grant`, with its columns spelled as in the file.
// NOT_FOUND or INVALID_ARGUMENT: it names something that is not there.
absl::StatusOr<Grant> ResolveGrant(const Stores& stores, Grant grant);
// Resolves `grant`, if it is at a level that party.yaml allows.
absl::StatusOr<Grant> CheckGrant(const PartyFolder& party, const Grant& grant);
// Checks `grant`, stores it in place of any earlier grant of the dataset to the peer, and returns
// it.
absl::StatusOr<Grant> AddGrant(const PartyFolder& party, const Grant& grant);
absl::Status RevokeGrant(const PartyFolder& party, const std::string& peer,
                         const std::string& dataset);

}  // namespace cleave
