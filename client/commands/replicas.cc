#include "core/replication/replicas.h"

#include <memory>

#include "absl/time/clock.h"

#include "client/commands/command.h"
#include "core/base/text.h"
#include "core/party/replica/outbox.h"

namespace cleave {
namespace {

std::string ReplicaState(const KnownReplica& replica, absl::Duration max_lag) {
  const absl::Duration silence = absl::Now() - replica.seen;
  if (silence < absl::Seconds(5)) return "following";
  return silence < max_lag ? "away" : "expired";
}

absl::Status RunReplicas(const Globals& globals, const std::string& remove) {
  ABSL_ASSIGN_OR_RETURN(const PartyFolder party, PartyFolder::Open(globals.folder));
  const ReplicationConfig& config = party.config().replication;
  if (config.is_replica()) return OnlyAtPrimary();
  if (!remove.empty()) {
    ABSL_RETURN_IF_ERROR(RemoveReplica(party, remove));
    globals.Print(absl::StrCat("Removed the replica ", remove, "."), {{"removed", remove}});
    return absl::OkStatus();
  }
  ABSL_ASSIGN_OR_RETURN(const std::vector<KnownReplica> replicas, ListReplicas(party.database()));
  std::vector<std::vector<std::string>> table = {{"NAME", "ID", "STATE", "LAST HEARD"}};
  Json json = Json::array();
  for (const KnownReplica& replica : replicas) {
    const std::string state = ReplicaState(replica, config.max_lag);
    table.push_back({replica.name, replica.id, state, TimeText(replica.seen)});
    json.push_back({{"name", replica.name},
                    {"id", replica.id},
                    {"state", state},
                    {"last_heard", TimeText(replica.seen)}});
  }
  globals.Print(replicas.empty() ? "This party has no replicas." : Aligned(table), json);
  return absl::OkStatus();
}

}  // namespace

Command ReplicasCommand(CLI::App& parent, const Globals& globals) {
  const auto remove = std::make_shared<std::string>();
  CLI::App* app =
      parent.add_subcommand("replicas", "List this party's scoring replicas, or remove one");
  app->add_option("--remove", *remove, "Refuse the replica with this name or id from now on")
      ->type_name("NAME");
  return {app, [&globals, remove] { return RunReplicas(globals, *remove); }};
}

}  // namespace cleave
