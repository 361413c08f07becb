#include "server/replication/replication_key.h"

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"

#include "core/base/key.h"
#include "core/base/status.h"

namespace cleave {

absl::StatusOr<Identity> ReplicationIdentity(const Path& folder, const ReplicationConfig& config) {
  const Path file = folder / config.key_file;
  absl::StatusOr<std::string> text = ReadFile(file);
  if (absl::IsNotFound(text.status())) {
    if (config.is_replica()) {
      return NotFound(file.string(), ": there is no such file. Copy the primary's ",
                      "replication.key there, or set replication.key_file.");
    }
    text = absl::BytesToHexString(AsChars(Key::Fresh().bytes())) + "\n";
    ABSL_RETURN_IF_ERROR(WriteFile(file, *text, Readers::kOwner));
  }
  ABSL_RETURN_IF_ERROR(text.status());
  const std::string_view secret = absl::StripAsciiWhitespace(*text);
  if (secret.size() < 32) {
    return Invalid(file.string(), ": a replication key needs at least 32 random characters. ",
                   "Make one with: openssl rand -hex 32");
  }
  return DeriveIdentity("replication", Hash({"replication key", secret}));
}

}  // namespace cleave
