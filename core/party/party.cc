#include "core/party/party.h"

#include <fcntl.h>

#include <algorithm>
#include <system_error>
#include <utility>

#include "core/base/quotas.h"
#include "core/base/status.h"
#include "core/base/text.h"

namespace cleave {
namespace {

constexpr char kConfigFile[] = "party.yaml";
constexpr char kCardFile[] = "card.yaml";
constexpr char kKeyFile[] = "key.pem";
constexpr char kCertificateFile[] = "certificate.pem";
constexpr char kSecretFile[] = "secret";
constexpr char kDatabaseFile[] = "party.db";

absl::Status CheckHoldsParty(const Path& folder) {
  // Any other failure shows, with its reason, when the files are read.
  if (std::error_code error; exists(folder / kConfigFile, error) || error) return absl::OkStatus();
  return Error(absl::StatusCode::kNotFound, folder.string(), ": this is not a party's folder, as ",
               "it has no party.yaml. Name the right folder, or make one with: cleave init ",
               ShellWord(folder.string()), " --name NAME");
}

absl::Status WriteIdentity(const Path& folder, const Config& config,
                           const std::optional<Identity>& given) {
  ABSL_ASSIGN_OR_RETURN(const Identity identity, given ? *given : MakeIdentity(config.name));
  ABSL_RETURN_IF_ERROR(WriteFile(folder / kKeyFile, identity.private_key, Readers::kOwner));
  ABSL_RETURN_IF_ERROR(
      WriteFile(folder / kCertificateFile, identity.certificate, Readers::kAnyone));
  return WriteFile(folder / kCardFile,
                   FormatCard({config.name, config.advertise, identity.certificate}),
                   Readers::kAnyone);
}

}  // namespace

Party::Party(Path folder, Config config, Identity identity, Key secret,
             std::unique_ptr<Database> database)
    : folder_(std::move(folder)),
      config_(std::move(config)),
      identity_(std::move(identity)),
      secret_(secret),
      database_(std::move(database)),
      budget_(config_.memory.value_or(MemoryQuota() / 2), folder_) {}

absl::StatusOr<Party> Party::Create(const Path& folder, const Config& config, const Key& secret,
                                    const std::optional<Identity>& identity) {
  for (const char* file :
       {kConfigFile, kCardFile, kKeyFile, kCertificateFile, kSecretFile, kDatabaseFile}) {
    if (std::error_code error; !exists(folder / file, error)) continue;
    return Error(absl::StatusCode::kAlreadyExists, folder.string(), ": it has a ", file,
                 " already, and a party's files are never overwritten. Choose another folder.");
  }
  ABSL_RETURN_IF_ERROR(MakeFolder(folder, Readers::kOwner));
  ABSL_RETURN_IF_ERROR(Database::Create(folder / kDatabaseFile));
  ABSL_RETURN_IF_ERROR(WriteFile(folder / kSecretFile, AsChars(secret.bytes()), Readers::kOwner));
  ABSL_RETURN_IF_ERROR(WriteIdentity(folder, config, identity));
  // Last, because it is what makes the folder a party's.
  ABSL_RETURN_IF_ERROR(WriteFile(folder / kConfigFile, FormatConfig(config), Readers::kAnyone));
  return Open(folder);
}

absl::StatusOr<Party> Party::ReplaceIdentity(const Path& folder,
                                             const std::optional<Identity>& identity) {
  ABSL_ASSIGN_OR_RETURN(const Config config, ConfigIn(folder));
  ABSL_RETURN_IF_ERROR(WriteIdentity(folder, config, identity));
  return Open(folder);
}

absl::StatusOr<Config> Party::ConfigIn(const Path& folder) {
  ABSL_RETURN_IF_ERROR(CheckHoldsParty(folder));
  return ReadConfig(folder / kConfigFile);
}

absl::StatusOr<Party> Party::Open(const Path& folder) {
  ABSL_ASSIGN_OR_RETURN(Config config, ConfigIn(folder));
  Identity identity;
  ABSL_ASSIGN_OR_RETURN(identity.private_key, ReadFile(folder / kKeyFile));
  ABSL_ASSIGN_OR_RETURN(identity.certificate, ReadFile(folder / kCertificateFile));
  ABSL_RETURN_IF_ERROR(At(folder.string(), CheckIdentity(identity)));
  ABSL_ASSIGN_OR_RETURN(const std::string secret_bytes, ReadFile(folder / kSecretFile));
  Digest secret;
  if (secret_bytes.size() != secret.size()) {
    return Error(absl::StatusCode::kDataLoss, (folder / kSecretFile).string(),
                 ": it is damaged. Restore it from a backup.");
  }
  std::ranges::copy(secret_bytes, secret.begin());
  ABSL_ASSIGN_OR_RETURN(std::unique_ptr<Database> database, Database::Open(folder / kDatabaseFile));
  return Party(folder, std::move(config), std::move(identity), Key(secret), std::move(database));
}

Path Party::card_file() const { return folder_ / kCardFile; }

std::vector<std::string> Party::ExposedFiles() const {
  using std::filesystem::perms;
  std::vector<std::string> exposed;
  for (const char* file : {kKeyFile, kSecretFile, kDatabaseFile}) {
    if ((status(folder_ / file).permissions() & (perms::group_read | perms::others_read)) !=
        perms::none)
      exposed.emplace_back(file);
  }
  return exposed;
}

Notary Party::notary() const {
  const auto verify = [this](const std::string& party, std::string_view message,
                             std::string_view signature) -> absl::Status {
    const absl::StatusOr<Card> card = registry().Peer(party);
    if (card.ok() && Signed(card->certificate, message, signature)) return absl::OkStatus();
    return Shareable(Refused("the key that was relayed for ", party, " is not signed as ", name(),
                             "'s card of it says. Have them exchange cards again."));
  };
  return {name(), [this](std::string_view message) { return Sign(identity_, message); }, verify};
}

JobStore Party::jobs() const { return {*database_, folder_}; }

absl::StatusOr<AdminSocket> AdminSocket::In(const Path& folder) {
  ABSL_RETURN_IF_ERROR(CheckHoldsParty(folder));
  ABSL_ASSIGN_OR_RETURN(Descriptor opened, OpenFile(folder, O_PATH | O_DIRECTORY));
  return AdminSocket{std::move(opened)};
}

std::string AdminSocket::Address() const {
  return absl::StrCat("unix:/proc/self/fd/", folder.number(), "/admin.sock");
}

}  // namespace cleave
