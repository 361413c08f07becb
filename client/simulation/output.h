// The folder that `simulate` writes. A run works in a hidden folder inside it, and replaces an
// earlier run's files only once it has succeeded. Nothing else in the folder is touched.
#pragma once

#include <memory>

#include "absl/status/statusor.h"

#include "core/base/files.h"

namespace cleave {

class SimulationOutput {
 public:
  // INVALID_ARGUMENT: `out` has a parties/ folder that no earlier simulation made.
  // UNAVAILABLE: another run is writing there, or a daemon is running on one of its parties.
  static absl::StatusOr<std::unique_ptr<SimulationOutput>> Begin(const Path& out);

  SimulationOutput(const SimulationOutput&) = delete;
  SimulationOutput& operator=(const SimulationOutput&) = delete;
  // Removes what was not published.
  ~SimulationOutput();

  // Where to write, laid out as the output will be.
  const Path& staging() const { return staging_; }

  absl::Status Publish();

 private:
  SimulationOutput(Path out, Descriptor lock, bool made_out);

  Path out_;
  Path staging_;
  Descriptor lock_;
  bool made_out_;
};

}  // namespace cleave
