// Makes a party's folder, and replaces its key and certificate.
#pragma once

#include <optional>

#include "core/party/folder.h"

namespace cleave {

// Brings card.yaml in line with the settings and the certificate.
absl::Status WriteCard(const Path& folder, const Config& config, const Identity& identity);

// Makes a party in `folder`, with a fresh key unless it is given one. `secret` is mixed into its
// initial weights. ALREADY_EXISTS: the folder holds a party, which is left as it is.
absl::StatusOr<PartyFolder> CreateParty(const Path& folder, const Config& config, const Key& secret,
                                        const std::optional<Identity>& identity = {});

// Gives the party this identity or a fresh one, even if its old one is damaged, and rewrites its
// card.
absl::StatusOr<PartyFolder> ReplaceIdentity(const Path& folder,
                                            const std::optional<Identity>& identity);

// Writes this identity or a fresh one, and its card, to kNextIdentityFolder. The party keeps its
// current one. ALREADY_EXISTS: one is there, which peers may have pinned.
absl::StatusOr<Identity> PrepareNextIdentity(const Path& folder,
                                             const std::optional<Identity>& identity);

// Makes that identity the party's own. NOT_FOUND: none has been prepared.
absl::StatusOr<PartyFolder> SwitchIdentity(const Path& folder);

}  // namespace cleave
