#include "client/simulation/output.h"

#include <system_error>
#include <utility>
#include <vector>

#include "core/base/status.h"
#include "core/party/folder.h"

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
    const absl::StatusOr<PartyFolder> party = PartyFolder::Open(folder);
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

SimulationOutput::SimulationOutput(Path out, Descriptor lock, bool made_out)
    : out_(std::move(out)),
      staging_(out_ / ".simulating"),
      lock_(std::move(lock)),
      made_out_(made_out) {}

absl::StatusOr<std::unique_ptr<SimulationOutput>> SimulationOutput::Begin(const Path& out) {
  std::error_code unknown;
  const bool made_out = !exists(out, unknown);
  ABSL_RETURN_IF_ERROR(MakeFolder(out, Readers::kAnyone));
  ABSL_ASSIGN_OR_RETURN(Descriptor lock, LockFolder(out));
  std::unique_ptr<SimulationOutput> output(new SimulationOutput(out, std::move(lock), made_out));
  ABSL_RETURN_IF_ERROR(CheckReplaceable(out / "parties"));
  remove_all(output->staging_);  // Left by a run that was killed.
  ABSL_RETURN_IF_ERROR(MakeFolder(output->staging_ / "weights", Readers::kAnyone));
  return output;
}

SimulationOutput::~SimulationOutput() {
  std::error_code ignored;
  remove_all(staging_, ignored);
  if (made_out_) std::filesystem::remove(out_, ignored);  // Only if it is empty.
}

absl::Status SimulationOutput::Publish() {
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
