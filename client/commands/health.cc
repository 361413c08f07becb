#include "absl/strings/str_format.h"

#include "client/commands/command.h"
#include "core/base/status.h"

namespace cleave {
namespace {

absl::Status RunHealth(const Globals& globals, bool warm) {
  ABSL_ASSIGN_OR_RETURN(const Admin admin, Admin::Connect(globals.folder));
  ABSL_RETURN_IF_ERROR(admin.CheckHealth());
  // A daemon of the first release has neither of these calls.
  const auto stale = admin.ListStaleTables().value_or(v1::ListStaleTablesResponse());
  const auto replica = admin.GetReplicaLag().value_or(v1::GetReplicaLagResponse());
  std::string text = "SERVING";
  Json json = {{"status", text}, {"stale_tables", Json::array()}};
  if (replica.warming_up()) {
    constexpr char kWarmingUp[] = "It is warming up, so do not stop the party's other daemons yet.";
    if (warm) return absl::UnavailableError(kWarmingUp);
    absl::StrAppend(&text, "\n", kWarmingUp);
    json["warming_up"] = true;
  }
  if (replica.has_lag()) {
    const v1::ReplicaLag& lag = replica.lag();
    const std::string behind = absl::StrFormat(
        "This replica of %s was up to date %.0f s ago, and scores for %.0f s without it.%s%s",
        lag.primary(), lag.seconds(), lag.max_seconds(),
        lag.failure().empty() ? "" : " Since then: ", lag.failure());
    if (lag.seconds() >= lag.max_seconds()) return absl::UnavailableError(behind);
    text += "\n" + behind;
    json["replica"] = {{"primary", lag.primary()},
                       {"lag", lag.seconds()},
                       {"max_lag", lag.max_seconds()},
                       {"failure", lag.failure()}};
  }
  for (const v1::StaleTable& table : stale.tables()) {
    absl::StrAppendFormat(&text, "\nStale: %s changed %.0f s ago, and %s. %s", table.dataset(),
                          table.seconds(),
                          table.expired() ? "no longer scores" : "its old version still scores",
                          table.failure().empty() ? "It is being read." : table.failure());
    json["stale_tables"].push_back({{"dataset", table.dataset()},
                                    {"seconds", table.seconds()},
                                    {"expired", table.expired()},
                                    {"failure", table.failure()}});
  }
  globals.Print(text, json);
  return absl::OkStatus();
}

}  // namespace

Command HealthCommand(CLI::App& parent, const Globals& globals) {
  const auto warm = std::make_shared<bool>();
  CLI::App* app = parent.add_subcommand(
      "health", "Exit with 0 if this party's daemon is serving, and list any stale tables");
  app->add_flag("--warm", *warm, "With replicas, also fail until it could take over from another");
  return {app, [&globals, warm] { return RunHealth(globals, *warm); }};
}

}  // namespace cleave
