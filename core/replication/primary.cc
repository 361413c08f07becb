#include "core/replication/primary.h"

#include <algorithm>
#include <utility>

#include "absl/time/clock.h"

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/party/ledgers/counted_people.h"
#include "core/replication/followed_tables.h"
#include "core/replication/quota_shares.h"
#include "core/replication/replicas.h"

namespace cleave {
namespace {

constexpr size_t kResponsePieceBytes = 4 << 20;

// Logs the people who were counted before there were replicas.
absl::Status LogCountedPeople(Database& database) {
  ABSL_ASSIGN_OR_RETURN(const auto grants,
                        database.Run("SELECT peer, dataset FROM released_totals"));
  for (const Database::Row& grant : grants) {
    ABSL_ASSIGN_OR_RETURN(
        const auto rows,
        database.Run("SELECT person FROM released_people WHERE peer = ? AND dataset = ?",
                     {grant[0], grant[1]}));
    std::vector<int64_t> people(rows.size());
    std::ranges::transform(rows, people.begin(),
                           [](const auto& row) { return std::stoll(row[0]); });
    ABSL_RETURN_IF_ERROR(CountedPeople(database, grant[0], grant[1]).Share(people));
  }
  return absl::OkStatus();
}

absl::Status AddLoggedPeople(Database& database, int64_t after, v1::SyncResponse& response) {
  response.set_people_after(after);
  for (size_t bytes = 0; bytes < kResponsePieceBytes && response.people_size() < 1000;) {
    ABSL_ASSIGN_OR_RETURN(
        const auto rows,
        database.Run(
            "SELECT number, record FROM released_log WHERE number > ? ORDER BY number LIMIT 1",
            {response.people_after()}));
    response.set_more_people(!rows.empty());
    if (rows.empty()) break;
    if (!response.add_people()->ParseFromString(rows[0][1]))
      return absl::DataLossError("the table released_log is damaged.");
    response.set_people_after(std::stoll(rows[0][0]));
    bytes += rows[0][1].size();
  }
  return absl::OkStatus();
}

// Returns the number of the replica's latest report that has been taken.
absl::StatusOr<int64_t> AdmitReplica(const Stores& stores, const v1::SyncRequest& request) {
  Database& database = stores.database();
  const std::string& id = request.replica_id();
  ABSL_ASSIGN_OR_RETURN(const auto known,
                        database.Run("SELECT reported, removed FROM replicas WHERE id = ?", {id}));
  if (!known.empty() && known[0][1] != "0") {
    return Error(Cause::kDenied,
                 "the owner has removed this replica. To make a new one, empty its ",
                 "folder of all but party.yaml and the key file.");
  }
  if (known.empty()) {
    ABSL_ASSIGN_OR_RETURN(const std::vector<KnownReplica> others, ListReplicas(database));
    if (others.size() >= kMostReplicas) {
      return Refused("the primary has ", kMostReplicas, " replicas already. Remove one with: ",
                     "cleave -C DIR replicas --remove NAME");
    }
    ABSL_RETURN_IF_ERROR(stores.audit().RecordOwner("replica join", "", "",
                                                    absl::StrCat(request.replica_name(), " ", id)));
  }
  ABSL_RETURN_IF_ERROR(
      database
          .Run("INSERT INTO replicas VALUES (?1, ?2, ?3, 0, 0) ON CONFLICT DO UPDATE "
               "SET name = ?2, seen = ?3 WHERE abs(seen - ?3) >= 2",
               {id, request.replica_name(), absl::ToUnixSeconds(absl::Now())})
          .status());
  return known.empty() ? 0 : std::stoll(known[0][0]);
}

// A key that a revocation would have destroyed is not kept.
absl::Status TakeLookupKey(const Stores& stores, const v1::LookupKeyReport& key) {
  ABSL_ASSIGN_OR_RETURN(const std::optional<Grant> grant,
                        stores.grants().Find(key.peer(), key.dataset()));
  if (!grant || grant->private_lookups == 0 || (key.reasons() && !grant->reasons))
    return absl::OkStatus();
  return stores.lookup_keys().AddReported(key);
}

absl::Status TakeReport(const Stores& stores, const v1::ReplicaReport& report,
                        const std::string& replica) {
  if (report.has_usage()) {
    const v1::UsageReport& usage = report.usage();
    return stores.usage().Add(
        {usage.day(), usage.peer(), usage.dataset(), usage.job_id(), usage.use()}, usage.rows(),
        {usage.people().begin(), usage.people().end()});
  }
  if (report.has_people()) {
    const CountedPeople counted(stores.database(), report.people().peer(),
                                report.people().dataset());
    ABSL_ASSIGN_OR_RETURN(const std::vector<int64_t> fresh,
                          counted.Uncounted(report.people().people()));
    ABSL_RETURN_IF_ERROR(counted.Add(fresh));
    return counted.Share(fresh);
  }
  if (report.has_lookup_key()) return TakeLookupKey(stores, report.lookup_key());
  if (!report.has_audit())
    return Refused(
        "the replica reports something that the primary cannot keep. Upgrade the primary.");
  const v1::AuditReport& audit = report.audit();
  AuditEntry entry = {.time = audit.time(),
                      .who = audit.peer(),
                      .action = audit.action(),
                      .dataset = audit.dataset(),
                      .job = audit.job_id(),
                      .decision = audit.decision(),
                      .detail = absl::StrCat("at the replica ", replica,
                                             audit.detail().empty() ? "" : "; ", audit.detail()),
                      .rows = audit.rows(),
                      .bytes = audit.bytes(),
                      .ended = true};
  return stores.audit().Record(entry);
}

absl::Status TakeReports(const Stores& stores, const v1::SyncRequest& request) {
  ABSL_ASSIGN_OR_RETURN(const int64_t reported, AdmitReplica(stores, request));
  if (request.reports().empty()) return absl::OkStatus();
  for (const v1::ReplicaReport& report : request.reports()) {
    if (report.number() > reported)
      ABSL_RETURN_IF_ERROR(TakeReport(stores, report, request.replica_name()));
  }
  return stores.database()
      .Run("UPDATE replicas SET reported = max(reported, ?) WHERE id = ?",
           {request.reports().rbegin()->number(), request.replica_id()})
      .status();
}

v1::PartySettings SettingsOf(const PartyFolder& party) {
  v1::PartySettings settings;
  settings.set_secret(AsChars(party.secret().bytes()));
  const Identity& identity = party.identity();
  settings.set_private_key(identity.private_key);
  settings.set_certificate(identity.certificate);
  settings.set_protect(party.config().written_protect.dump());
  return settings;
}

}  // namespace

std::string SecretHash(std::string_view secret) {
  return std::string(AsChars(Hash({"replication", secret})));
}

absl::StatusOr<bool> Primary::Tickets::Exchange(const std::string& shown, const std::string& next) {
  // One daemon whose responses are lost shows the same ticket again.
  constexpr int kMostMisses = 8;
  const bool in_turn = !shown.empty() && shown == latest_;
  if (in_turn) {
    misses_ = 0;
  } else if (!shown.empty() && std::exchange(missed_, shown) != shown && ++misses_ == kMostMisses) {
    refused_ = shown;
  }
  if (shown == refused_) {
    return Error(Cause::kDenied, "another daemon runs on a copy of this replica's folder. Stop ",
                 "this one, and empty its folder of all but party.yaml and the key file.");
  }
  latest_ = next;
  return in_turn;
}

absl::Status Primary::Prepare() const {
  return party_.database().Transact([](Database& transaction) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(const int64_t tracked,
                          transaction.Number("SELECT count(*) FROM table_versions"));
    ABSL_RETURN_IF_ERROR(TrackFollowedTables(transaction));
    // A reader of format 1 would count people and lookups as if no replica held any.
    if (tracked == 0) ABSL_RETURN_IF_ERROR(transaction.RequireFormat2());
    return tracked == 0 ? LogCountedPeople(transaction) : absl::OkStatus();
  });
}

absl::StatusOr<v1::SyncResponse> Primary::Sync(const v1::SyncRequest& request) {
  ABSL_RETURN_IF_ERROR(CheckName("replica's id", request.replica_id()));
  ABSL_RETURN_IF_ERROR(CheckName("replica's name", request.replica_name()));
  if (request.party() != party_.name()) {
    return Refused("the primary is ", party_.name(),
                   "'s, but the replica's party.yaml has the name ", Quoted(request.party()), ".");
  }
  v1::PartySettings settings = SettingsOf(party_);
  if (!request.secret_hash().empty() && request.secret_hash() != SecretHash(settings.secret()))
    return Refused("the replica has followed another primary. Make a new one, in an empty folder.");
  const absl::Duration max_lag = party_.config().replication.max_lag;
  v1::SyncResponse response;
  if (request.settings_hash() != SecretHash(settings.SerializeAsString()))
    *response.mutable_settings() = std::move(settings);
  response.set_max_lag_millis(absl::ToInt64Milliseconds(max_lag));
  response.set_ticket(AsChars(Key::Fresh().bytes()));

  const absl::MutexLock lock(mutex_);
  ABSL_ASSIGN_OR_RETURN(const bool in_turn, tickets_[request.replica_id()].Exchange(
                                                request.ticket(), response.ticket()));
  ABSL_RETURN_IF_ERROR(party_.database().Transact([&](Database& transaction) -> absl::Status {
    const Stores stores(transaction, party_.folder());
    ABSL_RETURN_IF_ERROR(TakeReports(stores, request));
    ABSL_ASSIGN_OR_RETURN(const int64_t format, transaction.Number("PRAGMA user_version"));
    ABSL_ASSIGN_OR_RETURN(const int64_t daemons, CountDaemons(transaction, max_lag));
    response.set_format(format);
    response.set_daemons(daemons);
    if (request.has_allowances()) {
      const ShareTerms terms = {daemons, in_turn, absl::Now() + max_lag};
      ABSL_ASSIGN_OR_RETURN(*response.mutable_allowances(), ShareQuotas(stores, request, terms));
    }
    ABSL_RETURN_IF_ERROR(ExportChangedTables(transaction, request, response));
    return AddLoggedPeople(transaction, request.people_after(), response);
  }));
  party_.replication().set_daemons(response.daemons());
  return response;
}

absl::StatusOr<v1::FetchModelResponse> Primary::FetchModel(
    const v1::FetchModelRequest& request) const {
  v1::FetchModelResponse response;
  ABSL_ASSIGN_OR_RETURN(*response.mutable_job(), party_.jobs().Get(request.job_id()));
  ABSL_ASSIGN_OR_RETURN(
      StoredPart part,
      party_.jobs().ReadPartPiece(request.job_id(), request.offset(), kResponsePieceBytes));
  const bool held = request.has_held_step() && request.held_step() == part.step;
  response.set_step(part.step);
  response.set_last(held || part.blob.size() < kResponsePieceBytes);
  if (!held) response.set_piece(std::move(part.blob));
  return response;
}

}  // namespace cleave
