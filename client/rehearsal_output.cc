#include "client/rehearsal_output.h"

#include <system_error>
#include <utility>
#include <vector>

#include "core/base/status.h"
#include "core/party/party.h"

namespace cleave {
namespace {

// Empty if there is no such folder.
std::vector<Path> Entries(const Path& folder) {
  if (!exists(folder)) return {};
  return {std::filesystem::directory_iterator(folder), {}};
}

absl::Status CheckReplaceable(const Path& parties) {
  for (const Path& folder : Entries(parties)) {
    if (!is_directory(folder)) continue;
    const absl::StatusOr<Party> party = Party::Open(folder);
    if (!party.ok() || !party->config().rehearsal) {
      return Invalid(folder.string(),
                     ": this is not from an earlier simulation, so it will not be ",
                     "replaced. Choose another folder for --out.");
    }
    ABSL_RETURN_IF_ERROR(LockFolder(folder).status());
  }
  return absl::OkStatus();
}

}  // namespace

RehearsalOutput::RehearsalOutput(Path out, Descriptor lock, bool made_out)
    : out_(std::move(out)),
      staging_(out_ / ".simulating"),
      lock_(std::move(lock)),
      made_out_(made_out) {}

absl::StatusOr<std::unique_ptr<RehearsalOutput>> RehearsalOutput::Begin(const Path& out) {
  std::error_code unknown;
  const bool made_out = !exists(out, unknown);
  ABSL_RETURN_IF_ERROR(MakeFolder(out, Readers::kAnyone));
  ABSL_ASSIGN_OR_RETURN(Descriptor lock, LockFolder(out));
  std::unique_ptr<RehearsalOutput> output(new RehearsalOutput(out, std::move(lock), made_out));
  ABSL_RETURN_IF_ERROR(CheckReplaceable(out / "parties"));
  remove_all(output->staging_);  // Left by a run that was killed.
  ABSL_RETURN_IF_ERROR(MakeFolder(output->staging_ / "weights", Readers::kAnyone));
  return output;
}

RehearsalOutput::~RehearsalOutput() {
  std::error_code ignored;
  remove_all(staging_, ignored);
  if (made_out_) std::filesystem::remove(out_, ignored);  // Only if it is empty.
}

absl::Status RehearsalOutput::Publish() {
  ABSL_RETURN_IF_ERROR(CheckReplaceable(out_ / "parties"));
  for (const Path& folder : Entries(out_ / "parties")) {
    if (!is_directory(folder)) continue;
    std::filesystem::remove(out_ / "weights" / (folder.filename().string() + ".safetensors"));
    remove_all(folder);
  }
  for (const Path& entry : Entries(staging_)) {
    const Path target = out_ / entry.filename();
    if (!is_directory(entry)) {
      std::filesystem::rename(entry, target);
      continue;
    }
    ABSL_RETURN_IF_ERROR(MakeFolder(target, Readers::kAnyone));
    for (const Path& inner : Entries(entry))
      std::filesystem::rename(inner, target / inner.filename());
  }
  return absl::OkStatus();
}

}  // namespace cleave
