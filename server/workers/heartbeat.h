// The line that each worker prints every few seconds, for its launcher to pass on to the daemon.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace cleave {

// What a worker says of itself.
struct WorkerFacts {
  bool operator==(const WorkerFacts&) const = default;

  // Its number, from 0, among so many workers.
  int64_t rank = 0;
  int64_t workers = 0;
  std::string host;
  int64_t pid = 0;
  std::string device;
  std::string version;
  // Only the first worker's: where it serves the daemon, and its certificate's fingerprint.
  int64_t port = 0;
  std::string fingerprint;
};

// Without a line end.
std::string FormatHeartbeat(const WorkerFacts& facts);

// Nothing for any other line of a launcher's. A launcher may have put a label in front.
std::optional<WorkerFacts> ParseHeartbeat(std::string_view line);

}  // namespace cleave
