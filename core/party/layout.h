// The files of a party's folder. docs/internals/formats.md describes them.
#pragma once

#include <string>

#include "core/base/files.h"
#include "core/party/config.h"

namespace cleave {

inline constexpr char kConfigFile[] = "party.yaml";
inline constexpr char kCardFile[] = "card.yaml";
inline constexpr char kKeyFile[] = "key.pem";
inline constexpr char kCertificateFile[] = "certificate.pem";
inline constexpr char kSecretFile[] = "secret";
inline constexpr char kDatabaseFile[] = "party.db";
// Has a folder for each job, with the encrypted tables that its partners sent.
inline constexpr char kPrivateTablesFolder[] = "private";
// Has the key, the certificate and the card that the party will switch to.
inline constexpr char kNextIdentityFolder[] = "next";
// In a replica's folder: the settings that it has from its primary.
inline constexpr char kFollowedConfigFile[] = "primary.json";

// A replica has its primary's `protect`. NOT_FOUND, here and below: the folder holds no party.
absl::StatusOr<Config> ReadFolderConfig(const Path& folder);

// The Unix socket on which the daemon serves its owner.
struct AdminSocket {
  static absl::StatusOr<AdminSocket> In(const Path& folder);

  // A gRPC address, valid while this lives. It goes through the open folder, because a socket's
  // path holds only 107 bytes, and gRPC truncates it at a '#'.
  std::string Address() const;

  Descriptor folder;
};

}  // namespace cleave
