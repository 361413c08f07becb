#include "core/party/warnings.h"

#include <sys/vfs.h>

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"

#include "core/base/text.h"

namespace cleave {
namespace {

// By the type that statfs(2) gives.
constexpr std::pair<uint32_t, std::string_view> kNetworkFileSystems[] = {
    {0x6969, "NFS"},
    {0x517B, "SMB"},
    {0xFF534D42, "SMB"},
    {0xFE534D42, "SMB"},
    {0x00C36400, "CephFS"},
    {0x0BD00BD0, "Lustre"},
    {0x47504653, "GPFS"},
    {0x5346414F, "AFS"},
    {0x6B414653, "AFS"},
    {0x01021997, "9P"},
    // Such as GlusterFS, SSHFS and mounted buckets.
    {0x65735546, "a FUSE file system, which may be remote"},
};

std::optional<std::string_view> NetworkFileSystem(const Path& file) {
  struct statfs facts = {};
  if (statfs(file.c_str(), &facts) != 0) return std::nullopt;
  const auto own_type = static_cast<uint32_t>(facts.f_type);
  for (const auto& [type, name] : kNetworkFileSystems) {
    if (type == own_type) return name;
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::string> ExposedFiles(const Path& folder) {
  using std::filesystem::perms;
  std::vector<std::string> exposed;
  for (const char* file : {kKeyFile, kSecretFile, kDatabaseFile}) {
    if ((status(folder / file).permissions() & (perms::group_read | perms::others_read)) !=
        perms::none)
      exposed.emplace_back(file);
  }
  return exposed;
}

std::vector<std::string> FolderWarnings(const PartyFolder& party) {
  std::vector<std::string> warnings;
  if (party.config().rehearsal) {
    warnings.emplace_back(
        "this folder was made by `simulate`, so its secret follows from a job's seed");
  }
  for (const std::string& file : ExposedFiles(party.folder())) {
    warnings.push_back(absl::StrCat("others than the owner can read ", file, ". Run: chmod 600 ",
                                    ShellWord((party.folder() / file).string())));
  }
  if (const std::optional<std::string_view> kind =
          NetworkFileSystem(party.folder() / kDatabaseFile)) {
    warnings.push_back(
        absl::StrCat(kDatabaseFile, " is on ", *kind,
                     ". SQLite's write-ahead log is unsafe on network file systems, where it can "
                     "corrupt the database. Move the folder to a local disk or a block volume."));
  }
  if (const absl::Status usable = CheckTlsAccepts(party.identity().certificate); !usable.ok()) {
    warnings.push_back(absl::StrCat(kCertificateFile, ": ", usable.message(),
                                    " Replace it with: cleave -C DIR certificate"));
  }
  return warnings;
}

}  // namespace cleave
