// party.yaml: a party's own settings.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

#include "core/base/fields.h"
#include "core/base/files.h"
#include "core/settings/protection.h"

namespace cleave {

enum class LogFormat : uint8_t { kText, kJson };

// `replication` in party.yaml. docs/guides/replicas.md is the reference.
struct ReplicationConfig {
  bool operator==(const ReplicationConfig&) const = default;
  bool is_replica() const { return !primary.empty(); }

  // HOST:PORT, at a primary to accept replicas on, and at a replica to dial. At most one is set.
  std::string listen;
  std::string primary;
  // Has the secret that they share. A relative path starts at the party's folder.
  std::string key_file = "replication.key";
  // At a replica: what its primary lists it as. Empty for the host's name.
  std::string name;
  // At a primary: how long its replicas answer without it.
  absl::Duration max_lag = absl::Hours(1);
};

// `workers` in party.yaml. docs/guides/workers.md is the reference.
struct WorkersConfig {
  // Whether they run on the daemon's machine.
  bool local() const { return hosts.empty() && launcher.empty(); }

  // For each job. With 0, the daemon runs the bottom model itself.
  int64_t count = 0;
  std::vector<std::string> hosts;
  // The words of the command that starts them. Empty for MPICH's own.
  std::vector<std::string> launcher;
  // The path of cleave-worker. Empty for the one beside the daemon.
  std::string program;
  // Compute threads for each.
  int64_t threads = 1;
  // cpu, or cuda for a GPU each.
  std::string device = "cpu";
};

struct Config {
  std::string name;
  // HOST:PORT to accept leaders on. Empty: no port opens.
  std::string listen;
  // HOST:PORT that leaders dial, as the card gives it.
  std::string advertise;
  // Compute threads for each job. The default is the CPU quota. If there is no quota, it is 1 for
  // training and every processor for cryptography.
  std::optional<int> threads;
  // Bytes for the tables of all jobs together, beyond which they are memory-mapped. The default is
  // half of the memory quota.
  std::optional<int64_t> memory;
  // The number of job slots: the party can lead this many jobs at once, and be a partner in as many
  // again.
  int64_t jobs = 4;
  // How long a job that this party leads waits for an unreachable party before it pauses.
  absl::Duration retry = absl::Hours(1);
  // How often a job that this party leads saves a checkpoint within an epoch.
  absl::Duration checkpoint = absl::Seconds(30);
  Limits limits;
  Mandate protect;
  // HOST:PORT on which applications may score. Empty: no port opens.
  std::string scoring;
  // HOST:PORT to serve Prometheus metrics on. Empty: no port opens.
  std::string metrics;
  LogFormat log = LogFormat::kText;
  // The device on which the party's models run, as a name for FindDevice.
  std::string device = "cpu";
  // True for a party made by `simulate`. Its secret is derived from the job's seed, so it protects
  // nothing.
  bool rehearsal = false;
  // HOST:PORT on which applications may score with JSON over HTTP. Empty: no port opens.
  std::string http;
  // Whether a proxy ends TLS for that port, so that it takes plain HTTP from other hosts too.
  bool http_behind_proxy = false;
  // The addresses after the first of `advertise`, at which leaders dial this party's replicas.
  std::vector<std::string> advertised_replicas;
  ReplicationConfig replication;
  // `protect` as it is written, which replicas take over.
  Json written_protect;
  WorkersConfig workers;
};

// INVALID_ARGUMENT: an unknown key or a bad value.
absl::StatusOr<Config> ReadConfig(const Path& file);

// Formats party.yaml for a new party. Does not write `jobs`, `checkpoint`, `protect`, or the ports
// for applications.
std::string FormatConfig(const Config& config);

// Accepts name:port, 192.0.2.1:port and [::1]:port.
absl::Status CheckAddress(std::string_view address);

// Reads a key that holds such an address. Empty if it is left out.
std::string ReadAddress(Fields& fields, std::string_view key);

// The most replicas that a party has, and that a card lists.
inline constexpr size_t kMostReplicas = 15;

// These two are for a key that holds one address or a list: a primary's, and then its `replicas`'.
std::string ReadAddresses(Fields& fields, std::string_view key, std::vector<std::string>& replicas);
Json AddressesJson(const std::string& primary, const std::vector<std::string>& replicas);

}  // namespace cleave
