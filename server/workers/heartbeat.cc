#include "server/workers/heartbeat.h"

#include "core/base/document.h"
#include "core/base/status.h"

namespace cleave {
namespace {

constexpr std::string_view kHeartbeatPrefix = "cleave-worker: ";

}  // namespace

std::string FormatHeartbeat(const WorkerFacts& facts) {
  const Json beat = {{"rank", facts.rank},     {"workers", facts.workers},
                     {"host", facts.host},     {"pid", facts.pid},
                     {"device", facts.device}, {"version", facts.version},
                     {"port", facts.port},     {"fingerprint", facts.fingerprint}};
  return absl::StrCat(kHeartbeatPrefix, beat.dump());
}

std::optional<WorkerFacts> ParseHeartbeat(std::string_view line) {
  const size_t start = line.find(kHeartbeatPrefix);
  if (start == std::string_view::npos) return std::nullopt;
  const absl::StatusOr<WorkerFacts> facts = Guard([&]() -> absl::StatusOr<WorkerFacts> {
    const Json beat = Json::parse(line.substr(start + kHeartbeatPrefix.size()));
    // Unlike a conversion, this throws for a negative number or a fraction.
    const auto count = [&](const char* key) {
      return static_cast<int64_t>(beat.at(key).get_ref<const Json::number_unsigned_t&>());
    };
    return WorkerFacts{count("rank"), count("workers"),      beat.at("host"),
                       count("pid"),  beat.at("device"),     beat.at("version"),
                       count("port"), beat.at("fingerprint")};
  });
  if (!facts.ok() || facts->rank < 0 || facts->rank >= facts->workers) return std::nullopt;
  return *facts;
}

}  // namespace cleave
