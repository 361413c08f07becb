#include "tests/fuzz/replicas.h"

#include "absl/time/clock.h"

#include "core/party/ledgers/audit_chain.h"
#include "core/party/ledgers/counted_people.h"
#include "core/replication/primary.h"
#include "core/replication/replica.h"
#include "tests/fuzz/trained_pair.h"

namespace cleave {
namespace {

constexpr int64_t kGrantLimit = 1000;

Config ReplicaConfig() { return {.name = "bank", .replication = {.primary = "a:1", .name = "r"}}; }

// A primary, and a replica that has yet to hear from it and has one of each report.
struct ReplicatedBank {
  static const ReplicatedBank& Get() {
    static const ReplicatedBank kBank;
    return kBank;
  }

  ReplicatedBank() {
    const PartyFolder party = BankWithModel(primary);
    EXPECT_THAT(Primary(party).Prepare(), IsOk());
    EXPECT_THAT(party.grants().Put({.peer = "bureau",
                                    .dataset = "d",
                                    .max_people = kGrantLimit,
                                    .private_lookups = kGrantLimit}),
                IsOk());
    create_directory(replica);
    Must(Replica::Open(replica, ReplicaConfig()));
    const std::unique_ptr<Database> database = Must(Database::Open(replica / kDatabaseFile));
    const Stores stores(*database, replica);
    AuditEntry entry = {.who = "bureau", .action = "score", .dataset = "d", .ended = true};
    EXPECT_THAT(stores.audit().Record(entry), IsOk());
    EXPECT_THAT(
        stores.usage().Add({DayText(absl::Now()), "bureau", "d", "job-1", "score"}, 3, {4, 5}),
        IsOk());
    EXPECT_THAT(CountedPeople(*database, "bureau", "d").Share(std::array<int64_t, 2>{4, 5}),
                IsOk());
    EXPECT_THAT(
        stores.lookup_keys().Add({"bureau", "d", "job-1"}, {"id", "key", "v1", false, absl::Now()}),
        IsOk());
  }

  const Scratch scratch;
  const Path primary = scratch.folder() / "primary";
  const Path replica = scratch.folder() / "replica";
};

Path CopyOf(const Path& folder, const Scratch& scratch) {
  const Path own = scratch.folder() / folder.filename();
  copy(folder, own, std::filesystem::copy_options::recursive);
  return own;
}

// What those two say when they first meet.
struct FirstExchange {
  static const FirstExchange& Get() {
    static const FirstExchange kExchange;
    return kExchange;
  }

  FirstExchange() {
    const Scratch scratch;
    const PartyFolder party =
        Must(PartyFolder::Open(CopyOf(ReplicatedBank::Get().primary, scratch)));
    Primary primary(party);
    const PrimaryCalls calls = {
        [&](const v1::SyncRequest& asked) { return synced = Must(primary.Sync(sync = asked)); },
        [&](const v1::FetchModelRequest& asked) {
          return fetched = Must(primary.FetchModel(fetch = asked));
        }};
    FollowedChanges changes;
    Must(Must(Replica::Open(CopyOf(ReplicatedBank::Get().replica, scratch), ReplicaConfig()))
             .Follow(calls, changes));
    // As in its next request.
    *sync.mutable_allowances() = synced.allowances();
    for (v1::Allowance& allowance : *sync.mutable_allowances()->mutable_allowances())
      allowance.set_used(2);
  }

  v1::SyncRequest sync;
  v1::FetchModelRequest fetch;
  v1::SyncResponse synced;
  v1::FetchModelResponse fetched;
};

// Both sides run under Guard, and only log a failure.
absl::Status AsRefusal(const absl::Status& status) {
  return status.ok() ? status : Invalid("refused: ", status.message());
}

absl::Status AtPrimary(const v1::SyncRequest& sync, const v1::FetchModelRequest& fetch) {
  const Scratch scratch;
  const PartyFolder party = Must(PartyFolder::Open(CopyOf(ReplicatedBank::Get().primary, scratch)));
  Primary primary(party);
  absl::Status outcome = Guard([&] { return primary.Sync(sync).status(); });
  outcome.Update(Guard([&] { return primary.FetchModel(fetch).status(); }));

  v1::SyncRequest other = FirstExchange::Get().sync;
  other.set_replica_id(sync.replica_id() == "other" ? "another" : "other");
  const v1::SyncResponse response = Must(primary.Sync(other));
  for (const v1::Allowance& allowance : response.allowances().allowances()) {
    if (allowance.ceiling() > kGrantLimit) return absl::InternalError("it offers beyond the grant");
  }
  Must(AuditChain(party.database()).Verify());
  Must(party.usage().List(""));
  return AsRefusal(outcome);
}

absl::Status AtReplica(const v1::SyncResponse& synced, const v1::FetchModelResponse& fetched) {
  const Scratch scratch;
  const Path folder = CopyOf(ReplicatedBank::Get().replica, scratch);
  const auto follow = [&](const v1::SyncResponse& response, const v1::FetchModelResponse& model) {
    bool asked = false;
    const auto fetch = [&](const v1::FetchModelRequest&) -> absl::StatusOr<v1::FetchModelResponse> {
      if (std::exchange(asked, true)) return absl::UnavailableError("no more");
      return model;
    };
    FollowedChanges changes;
    return Must(Replica::Open(folder, ReplicaConfig()))
        .Follow({[&](const v1::SyncRequest&) { return response; }, fetch}, changes)
        .status();
  };
  const absl::Status outcome = follow(synced, fetched);
  const absl::Status next = follow(FirstExchange::Get().synced, FirstExchange::Get().fetched);
  return next.ok() ? AsRefusal(outcome) : absl::InternalError(next.message());
}

}  // namespace

std::vector<std::string> ReplicaSeeds() {
  const FirstExchange& first = FirstExchange::Get();
  return {"0" + first.sync.SerializeAsString(), "1" + first.fetch.SerializeAsString(),
          "2" + first.synced.SerializeAsString(), "3" + first.fetched.SerializeAsString()};
}

absl::Status RunReplicaMessage(std::string_view input) {
  if (input.empty()) return Invalid("no message");
  FirstExchange changed = FirstExchange::Get();
  const std::array<google::protobuf::MessageLite*, 4> messages = {
      &changed.sync, &changed.fetch, &changed.synced, &changed.fetched};
  const size_t which = static_cast<uint8_t>(input[0]) % messages.size();
  if (!messages[which]->ParseFromString(input.substr(1))) return Invalid("no message");
  return which < 2 ? AtPrimary(changed.sync, changed.fetch)
                   : AtReplica(changed.synced, changed.fetched);
}

}  // namespace cleave
