#include "core/party/layout.h"

#include <fcntl.h>

#include <system_error>
#include <utility>

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/party/replica/outbox.h"

namespace cleave {
namespace {

absl::Status CheckHoldsParty(const Path& folder) {
  // Any other failure shows, with its reason, when the files are read.
  if (std::error_code error; exists(folder / kConfigFile, error) || error) return absl::OkStatus();
  return NotFound(folder.string(), ": this is not a party's folder, as ",
                  "it has no party.yaml. Name the right folder, or make one with: cleave init ",
                  ShellWord(folder.string()), " --name NAME");
}

}  // namespace

absl::StatusOr<Config> ReadFolderConfig(const Path& folder) {
  ABSL_RETURN_IF_ERROR(CheckHoldsParty(folder));
  ABSL_ASSIGN_OR_RETURN(Config config, ReadConfig(folder / kConfigFile));
  const Path followed = folder / kFollowedConfigFile;
  // It is written before the certificate, without which the folder does not open.
  if (std::error_code error;
      !config.replication.is_replica() || !exists(folder / kCertificateFile, error))
    return config;
  if (std::error_code error; !exists(followed, error)) return HoldsOwnParty(folder);
  ABSL_ASSIGN_OR_RETURN(const Json document, ReadDocument(followed));
  Fields fields(document, "");
  config.protect = Mandate::Read(fields);
  ABSL_RETURN_IF_ERROR(At(followed.string(), fields.Finish()));
  return config;
}

absl::StatusOr<AdminSocket> AdminSocket::In(const Path& folder) {
  ABSL_RETURN_IF_ERROR(CheckHoldsParty(folder));
  ABSL_ASSIGN_OR_RETURN(Descriptor opened, OpenFile(folder, O_PATH | O_DIRECTORY));
  return AdminSocket{std::move(opened)};
}

std::string AdminSocket::Address() const {
  return absl::StrCat("unix:/proc/self/fd/", folder.number(), "/admin.sock");
}

}  // namespace cleave
