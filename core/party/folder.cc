#include "core/party/folder.h"

#include <algorithm>
#include <utility>

#include "core/base/quotas.h"
#include "core/base/status.h"
#include "core/party/replica/outbox.h"

namespace cleave {

absl::Status Stores::Change(AuditEntry entry,
                            const std::function<absl::Status(const Stores&)>& change) const {
  return database_->Transact([&](Database& transaction) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(const bool replica, IsReplica(transaction));
    if (replica) return OnlyAtPrimary();
    const Stores stores(transaction, folder_, budget_);
    ABSL_RETURN_IF_ERROR(change(stores));
    return stores.audit().Record(entry);
  });
}

PartyFolder::PartyFolder(const Path& folder, Settings settings, Key secret,
                         std::unique_ptr<Database> database)
    : Stores(*database, folder,
             MemoryBudget(settings.config.memory.value_or(MemoryQuota() / 2), folder)),
      connection_(std::move(database)),
      settings_(std::make_unique<Reloadable<Settings>>(std::move(settings))),
      secret_(secret),
      replication_(std::make_unique<ReplicationStatus>(config().replication.is_replica())) {}

absl::StatusOr<PartyFolder::Settings> PartyFolder::ReadSettings(const Path& folder) {
  Settings settings;
  ABSL_ASSIGN_OR_RETURN(settings.config, ReadFolderConfig(folder));
  if (std::error_code error;
      settings.config.replication.is_replica() && !exists(folder / kCertificateFile, error)) {
    return Refused(folder.string(),
                   ": this replica has yet to join its primary. Start its daemon.");
  }
  ABSL_ASSIGN_OR_RETURN(settings.identity.private_key, ReadFile(folder / kKeyFile));
  ABSL_ASSIGN_OR_RETURN(settings.identity.certificate, ReadFile(folder / kCertificateFile));
  ABSL_RETURN_IF_ERROR(At(folder.string(), CheckIdentity(settings.identity)));
  return settings;
}

absl::StatusOr<PartyFolder> PartyFolder::Open(const Path& folder) {
  ABSL_ASSIGN_OR_RETURN(Settings settings, ReadSettings(folder));
  ABSL_ASSIGN_OR_RETURN(const std::string secret_bytes, ReadFile(folder / kSecretFile));
  Digest secret;
  if (secret_bytes.size() != secret.size()) {
    return Error(absl::StatusCode::kDataLoss, (folder / kSecretFile).string(),
                 ": it is damaged. Restore it from a backup.");
  }
  std::ranges::copy(secret_bytes, secret.begin());
  ABSL_ASSIGN_OR_RETURN(std::unique_ptr<Database> database, Database::Open(folder / kDatabaseFile));
  return PartyFolder(folder, std::move(settings), Key(secret), std::move(database));
}

absl::StatusOr<std::vector<std::string>> PartyFolder::Reload() {
  ABSL_ASSIGN_OR_RETURN(Settings settings, ReadSettings(folder()));
  std::vector<std::string> need_restart;
  const auto keep = [&](const char* key, auto Config::* member) {
    if (std::exchange(settings.config.*member, config().*member) != config().*member)
      need_restart.emplace_back(key);
  };
  keep("name", &Config::name);
  keep("listen", &Config::listen);
  keep("scoring", &Config::scoring);
  keep("http", &Config::http);
  keep("http_behind_proxy", &Config::http_behind_proxy);
  keep("metrics", &Config::metrics);
  keep("memory", &Config::memory);
  keep("device", &Config::device);
  keep("replication", &Config::replication);
  settings_->Set(std::move(settings));
  return need_restart;
}

}  // namespace cleave
