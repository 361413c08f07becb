// One folder is the whole party. docs/formats.md lists what is in it. Safe from any thread.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/party/alignment_store.h"
#include "core/party/applications.h"
#include "core/party/audit.h"
#include "core/party/certificate.h"
#include "core/party/config.h"
#include "core/party/deployments.h"
#include "core/party/job_store.h"
#include "core/party/registry.h"
#include "core/protocol/notary.h"
#include "core/random/key.h"

namespace cleave {

class Party {
 public:
  // Makes a party in `folder`, with a fresh key unless it is given one. `secret` is mixed into its
  // initial weights. ALREADY_EXISTS: the folder holds a party, which is left as it is.
  static absl::StatusOr<Party> Create(const Path& folder, const Config& config, const Key& secret,
                                      const std::optional<Identity>& identity = {});

  // Gives the party this identity or a fresh one, whatever the state of its old one, and writes its
  // card anew. All else stays.
  static absl::StatusOr<Party> ReplaceIdentity(const Path& folder,
                                               const std::optional<Identity>& identity);

  // NOT_FOUND: the folder holds no party.
  static absl::StatusOr<Party> Open(const Path& folder);
  static absl::StatusOr<Config> ConfigIn(const Path& folder);

  const Path& folder() const { return folder_; }
  const Config& config() const { return config_; }
  const std::string& name() const { return config_.name; }
  const Identity& identity() const { return identity_; }
  const Key& secret() const { return secret_; }
  Path card_file() const;

  Registry registry() const { return {*database_, budget_}; }
  AlignmentStore alignments() const { return AlignmentStore(*database_); }
  AuditLog audit() const { return AuditLog(*database_); }
  Deployments deployments() const { return Deployments(*database_); }
  Applications applications() const { return Applications(*database_); }
  JobStore jobs() const;
  // It refers to this object.
  Notary notary() const;

  // The files with secrets in them that others than the owner can read.
  std::vector<std::string> ExposedFiles() const;

 private:
  Party(Path folder, Config config, Identity identity, Key secret,
        std::unique_ptr<Database> database);

  Path folder_;
  Config config_;
  Identity identity_;
  Key secret_;
  std::unique_ptr<Database> database_;
  MemoryBudget budget_;
};

// The admin socket of a party's folder.
struct AdminSocket {
  // NOT_FOUND: the folder holds no party.
  static absl::StatusOr<AdminSocket> In(const Path& folder);

  // A gRPC address, valid while this lives. It goes through the open folder, because a socket's
  // path holds only 107 bytes, and gRPC cuts it at a '#'.
  std::string Address() const;

  Descriptor folder;
};

}  // namespace cleave
