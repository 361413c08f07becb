// A party's folder, opened: its settings, its keys and its stores. The folder holds all of the
// party's state. Safe from any thread.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/base/key.h"
#include "core/base/reloadable.h"
#include "core/party/certificate.h"
#include "core/party/layout.h"
#include "core/party/ledgers/label_ledger.h"
#include "core/party/ledgers/release_ledger.h"
#include "core/party/replica/replication_status.h"
#include "core/party/stores.h"

namespace cleave {

class PartyFolder : public Stores {
 public:
  // NOT_FOUND: the folder holds no party. core/owner/identity.h makes one.
  static absl::StatusOr<PartyFolder> Open(const Path& folder);

  // References stay valid after a Reload, and keep their earlier values.
  const Config& config() const { return settings_->Get().config; }
  const Identity& identity() const { return settings_->Get().identity; }
  const std::string& name() const { return config().name; }

  // Mixed into this party's initial weights and noise.
  const Key& secret() const { return secret_; }
  // The grants in force, which are at least at the level that party.yaml sets.
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): Stores has them as stored.
  GrantStore grants() const { return GrantStore(database(), config().protect.level); }
  // It reads tables without the people who are forgotten.
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): Stores lacks the secret.
  DatasetStore datasets() const { return {database(), budget(), folder(), erasures()}; }
  Erasures erasures() const { return {database(), secret_}; }
  ReleaseLedger releases() const { return {database(), secret_}; }
  LabelLedger label_ledger() const { return {database(), config().protect.label_budget}; }
  Path card_file() const { return folder() / kCardFile; }
  // Only a daemon keeps this up to date.
  ReplicationStatus& replication() const { return *replication_; }

  // Reads party.yaml, the key and the certificate again. If that fails, nothing changes. Returns
  // the changed keys that were not applied, because they need a restart.
  absl::StatusOr<std::vector<std::string>> Reload();

 private:
  struct Settings {
    Config config;
    Identity identity;
  };

  static absl::StatusOr<Settings> ReadSettings(const Path& folder);
  PartyFolder(const Path& folder, Settings settings, Key secret,
              std::unique_ptr<Database> database);

  std::unique_ptr<Database> connection_;
  std::unique_ptr<Reloadable<Settings>> settings_;
  Key secret_;
  std::unique_ptr<ReplicationStatus> replication_;
};

}  // namespace cleave
