// The folder that `simulate` writes. A run works in a hidden folder inside it, and replaces an
// earlier run's files only once it has succeeded. Nothing else in the folder is touched.
#pragma once

#include <memory>

#include "absl/status/statusor.h"

#include "core/base/files.h"

namespace cleave {

class RehearsalOutput {
 public:
  // INVALID_ARGUMENT: `out` has a parties/ folder that is not a rehearsal's.
  // UNAVAILABLE: another run is writing there, or a daemon is running on one of its parties.
  static absl::StatusOr<std::unique_ptr<RehearsalOutput>> Begin(const Path& out);

  RehearsalOutput(const RehearsalOutput&) = delete;
  RehearsalOutput& operator=(const RehearsalOutput&) = delete;
  // Removes what was not published.
  ~RehearsalOutput();

  // Where to write, laid out as the output will be.
  const Path& staging() const { return staging_; }

  absl::Status Publish();

 private:
  RehearsalOutput(Path out, Descriptor lock, bool made_out);

  Path out_;
  Path staging_;
  Descriptor lock_;
  bool made_out_;
};

}  // namespace cleave
