// party.yaml: a party's own settings.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

#include "core/base/fields.h"
#include "core/base/files.h"
#include "core/settings/protection.h"

namespace cleave {

enum class LogFormat : uint8_t { kText, kJson };

struct Config {
  std::string name;
  // HOST:PORT to accept leaders on. Empty: no port opens.
  std::string listen;
  // HOST:PORT that leaders dial, as the card gives it.
  std::string advertise;
  // Compute threads for each job. Left out, it is the CPU quota, or 1 where there is none.
  std::optional<int> threads;
  // Bytes for the tables of all jobs together, beyond which they are memory-mapped. Left out, it is
  // half of the memory quota.
  std::optional<int64_t> memory;
  // The jobs that it leads at once, and as many again that it is a partner in.
  int64_t jobs = 4;
  // How long a job that it leads waits for a party to come back, before it pauses.
  absl::Duration retry = absl::Hours(1);
  // How often such a job checkpoints within an epoch.
  absl::Duration checkpoint = absl::Seconds(30);
  Limits limits;
  Mandate protect;
  // HOST:PORT on which applications may score. Empty: no port opens.
  std::string scoring;
  // HOST:PORT to serve Prometheus metrics on. Empty: no port opens.
  std::string metrics;
  LogFormat log = LogFormat::kText;
  // Where its models compute, as FindDevice takes it.
  std::string device = "cpu";
  // Made by `simulate`: its secret follows from the job's seed, so it protects nothing.
  bool rehearsal = false;
};

// INVALID_ARGUMENT: an unknown key or a bad value.
absl::StatusOr<Config> ReadConfig(const Path& file);

// For a new party, which has no `jobs`, `checkpoint`, `protect` or `scoring` of its own.
std::string FormatConfig(const Config& config);

// Accepts name:port, 192.0.2.1:port and [::1]:port.
absl::Status CheckAddress(std::string_view address);

// Reads a key that holds such an address. Empty if it is left out.
std::string ReadAddress(Fields& fields, std::string_view key);

}  // namespace cleave
