#include "core/owner/identity.h"

#include <memory>
#include <system_error>

#include "core/base/status.h"
#include "core/party/replica/outbox.h"

namespace cleave {
namespace {

absl::Status WriteIdentity(const Path& folder, const Config& config, const Identity& identity) {
  ABSL_RETURN_IF_ERROR(WriteFile(folder / kKeyFile, identity.private_key, Readers::kOwner));
  ABSL_RETURN_IF_ERROR(
      WriteFile(folder / kCertificateFile, identity.certificate, Readers::kAnyone));
  return WriteCard(folder, config, identity);
}

absl::StatusOr<Config> PrimarysConfig(const Path& folder) {
  ABSL_ASSIGN_OR_RETURN(Config config, ReadFolderConfig(folder));
  if (config.replication.is_replica()) return OnlyAtPrimary();
  return config;
}

}  // namespace

absl::Status WriteCard(const Path& folder, const Config& config, const Identity& identity) {
  const std::string card = FormatCard({.name = config.name,
                                       .address = config.advertise,
                                       .certificate = identity.certificate,
                                       .replicas = config.advertised_replicas});
  if (ReadFile(folder / kCardFile).value_or("") == card) return absl::OkStatus();
  return WriteFile(folder / kCardFile, card, Readers::kAnyone);
}

absl::StatusOr<PartyFolder> CreateParty(const Path& folder, const Config& config, const Key& secret,
                                        const std::optional<Identity>& identity) {
  for (const char* file :
       {kConfigFile, kCardFile, kKeyFile, kCertificateFile, kSecretFile, kDatabaseFile}) {
    if (std::error_code error; !exists(folder / file, error)) continue;
    return AlreadyExists(
        folder.string(), ": it has a ", file,
        " already, and a party's files are never overwritten. Choose another folder.");
  }
  ABSL_ASSIGN_OR_RETURN(const Identity own, identity ? *identity : MakeIdentity(config.name));
  ABSL_RETURN_IF_ERROR(MakeFolder(folder, Readers::kOwner));
  ABSL_RETURN_IF_ERROR(Database::Create(folder / kDatabaseFile));
  ABSL_RETURN_IF_ERROR(WriteFile(folder / kSecretFile, AsChars(secret.bytes()), Readers::kOwner));
  ABSL_RETURN_IF_ERROR(WriteIdentity(folder, config, own));
  // Last, because it is what makes the folder a party's.
  ABSL_RETURN_IF_ERROR(WriteFile(folder / kConfigFile, FormatConfig(config), Readers::kAnyone));
  return PartyFolder::Open(folder);
}

absl::StatusOr<PartyFolder> ReplaceIdentity(const Path& folder,
                                            const std::optional<Identity>& identity) {
  ABSL_ASSIGN_OR_RETURN(const Config config, PrimarysConfig(folder));
  ABSL_ASSIGN_OR_RETURN(const Identity own, identity ? *identity : MakeIdentity(config.name));
  ABSL_ASSIGN_OR_RETURN(const std::string fingerprint, Fingerprint(own.certificate));
  ABSL_ASSIGN_OR_RETURN(const std::unique_ptr<Database> database,
                        Database::Open(folder / kDatabaseFile));
  // Writing files cannot be rolled back, so the audit log entry is recorded first.
  ABSL_RETURN_IF_ERROR(AuditLog(*database).RecordOwner("certificate", "", "", fingerprint));
  ABSL_RETURN_IF_ERROR(WriteIdentity(folder, config, own));
  return PartyFolder::Open(folder);
}

absl::StatusOr<Identity> PrepareNextIdentity(const Path& folder,
                                             const std::optional<Identity>& identity) {
  ABSL_ASSIGN_OR_RETURN(const Config config, PrimarysConfig(folder));
  const Path next = folder / kNextIdentityFolder;
  if (std::error_code error; exists(next / kCardFile, error)) {
    return AlreadyExists(next.string(), ": it has a next certificate already. Use that with ",
                         "--switch, or remove the folder to make another.");
  }
  ABSL_ASSIGN_OR_RETURN(Identity own, identity ? *identity : MakeIdentity(config.name));
  ABSL_RETURN_IF_ERROR(MakeFolder(next, Readers::kOwner));
  ABSL_RETURN_IF_ERROR(WriteIdentity(next, config, own));
  return own;
}

absl::StatusOr<PartyFolder> SwitchIdentity(const Path& folder) {
  const Path next = folder / kNextIdentityFolder;
  std::error_code error;
  if (!exists(next / kCardFile, error))
    return NotFound("--switch: there is no next certificate. Make one with --next.");
  ABSL_ASSIGN_OR_RETURN(const Identity identity,
                        ReadIdentity(next / kKeyFile, next / kCertificateFile));
  ABSL_ASSIGN_OR_RETURN(PartyFolder party, ReplaceIdentity(folder, identity));
  for (const char* file : {kCardFile, kKeyFile, kCertificateFile}) remove(next / file, error);
  remove(next, error);
  return party;
}

}  // namespace cleave
