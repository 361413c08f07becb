#include "core/replication/replica.h"

#include <unistd.h>

#include <array>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/time/clock.h"

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/party/layout.h"
#include "core/party/ledgers/counted_people.h"
#include "core/party/replica/outbox.h"
#include "core/replication/followed_tables.h"
#include "core/replication/primary.h"
#include "core/replication/quota_shares.h"

namespace cleave {
namespace {

constexpr int64_t kMostReports = 1000;
constexpr double kFetchSeconds = 0.2;

absl::Status CreateReplicaDatabase(const Path& file) {
  // Under another name, so that a crash leaves no database that is not marked as a replica's.
  const Path partial = Path(file) += ".new";
  for (const char* suffix : {"", "-wal", "-shm"}) remove(Path(partial) += suffix);
  ABSL_RETURN_IF_ERROR(Database::Create(partial));
  {
    ABSL_ASSIGN_OR_RETURN(const std::unique_ptr<Database> database, Database::Open(partial));
    ABSL_RETURN_IF_ERROR(database->RequireFormat2());
    const std::string id = absl::BytesToHexString(AsChars(Key::Fresh().bytes()).substr(0, 6));
    ABSL_RETURN_IF_ERROR(
        database->Run("INSERT INTO replica_state VALUES (?, 0, 0, 1, 0)", {id}).status());
  }
  rename(partial, file);
  return absl::OkStatus();
}

std::string HostName() {
  std::array<char, 256> host = {};
  gethostname(host.data(), host.size() - 1);
  return CheckName("name", host.data()).ok() ? host.data() : "replica";
}

absl::StatusOr<std::vector<v1::ReplicaReport>> ReadOutbox(Database& database, int64_t limit) {
  ABSL_ASSIGN_OR_RETURN(
      const auto rows,
      database.Run("SELECT number, record FROM replica_outbox ORDER BY number LIMIT ?", {limit}));
  std::vector<v1::ReplicaReport> reports(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    if (!reports[i].ParseFromString(rows[i][1]))
      return absl::DataLossError("the table replica_outbox is damaged.");
    reports[i].set_number(std::stoll(rows[i][0]));
  }
  return reports;
}

// The primary's table lacks the keys that this replica has yet to report.
absl::Status RestoreUnreportedKeys(Database& transaction) {
  ABSL_ASSIGN_OR_RETURN(const std::vector<v1::ReplicaReport> reports, ReadOutbox(transaction, -1));
  for (const v1::ReplicaReport& report : reports) {
    if (report.has_lookup_key())
      ABSL_RETURN_IF_ERROR(LookupKeys(transaction).AddReported(report.lookup_key()));
  }
  return absl::OkStatus();
}

absl::Status TakeCountedPeople(Database& transaction, const v1::SyncResponse& response) {
  if (response.people().empty()) return absl::OkStatus();
  for (const v1::CountedPeople& some : response.people()) {
    const CountedPeople counted(transaction, some.peer(), some.dataset());
    ABSL_ASSIGN_OR_RETURN(std::vector<int64_t> fresh, counted.Uncounted(some.people()));
    ABSL_RETURN_IF_ERROR(counted.Add(std::move(fresh)));
  }
  return transaction.Run("UPDATE replica_state SET people_after = ?", {response.people_after()})
      .status();
}

}  // namespace

Replica::Replica(Path folder, std::unique_ptr<Database> database)
    : folder_(std::move(folder)), database_(std::move(database)), models_({*database_, folder_}) {}

absl::StatusOr<Replica> Replica::Open(const Path& folder, const Config& config) {
  if (!exists(folder / kDatabaseFile)) {
    if (exists(folder / kKeyFile) || exists(folder / kSecretFile)) return HoldsOwnParty(folder);
    ABSL_RETURN_IF_ERROR(CreateReplicaDatabase(folder / kDatabaseFile));
  }
  ABSL_ASSIGN_OR_RETURN(std::unique_ptr<Database> database, Database::Open(folder / kDatabaseFile));
  ABSL_ASSIGN_OR_RETURN(const auto state,
                        database->Run("SELECT id, synced, max_lag, daemons FROM replica_state"));
  if (state.empty()) return HoldsOwnParty(folder);
  ABSL_RETURN_IF_ERROR(JobRecords(*database, folder).Tidy());
  Replica replica(folder, std::move(database));
  replica.identity_.set_replica_id(state[0][0]);
  replica.identity_.set_replica_name(config.replication.name.empty() ? HostName()
                                                                     : config.replication.name);
  replica.identity_.set_party(config.name);
  if (const absl::StatusOr<std::string> secret = ReadFile(folder / kSecretFile); secret.ok())
    replica.identity_.set_secret_hash(SecretHash(*secret));
  replica.stored_sync_ = absl::FromUnixMillis(std::stoll(state[0][1]));
  replica.lag_ = {replica.stored_sync_, absl::Milliseconds(std::stoll(state[0][2]))};
  replica.daemons_ = std::stoll(state[0][3]);
  return replica;
}

absl::StatusOr<v1::SyncRequest> Replica::NextRequest() const {
  v1::SyncRequest request = identity_;
  ABSL_RETURN_IF_ERROR(database_->Transact([&](Database& transaction) -> absl::Status {
    ABSL_RETURN_IF_ERROR(ListTableVersions(transaction, request));
    ABSL_ASSIGN_OR_RETURN(const int64_t after,
                          transaction.Number("SELECT people_after FROM replica_state"));
    request.set_people_after(after);
    ABSL_ASSIGN_OR_RETURN(const auto reports, ReadOutbox(transaction, kMostReports));
    request.mutable_reports()->Assign(reports.begin(), reports.end());
    if (std::ssize(reports) == kMostReports) return absl::OkStatus();
    ABSL_ASSIGN_OR_RETURN(*request.mutable_allowances(), OwnAllowances(transaction));
    return absl::OkStatus();
  }));
  return request;
}

absl::Status Replica::TakeSettings(const v1::PartySettings& settings) {
  const Json followed = {{"protect", Json::parse(settings.protect())}};
  // The certificate comes last, as the folder does not open without it.
  for (const auto& [file, contents] : {std::pair(kSecretFile, settings.secret()),
                                       {kFollowedConfigFile, followed.dump()},
                                       {kKeyFile, settings.private_key()},
                                       {kCertificateFile, settings.certificate()}}) {
    if (ReadFile(folder_ / file).value_or("") != contents)
      ABSL_RETURN_IF_ERROR(WriteFile(folder_ / file, contents, Readers::kOwner));
  }
  identity_.set_secret_hash(SecretHash(settings.secret()));
  identity_.set_settings_hash(SecretHash(settings.SerializeAsString()));
  return absl::OkStatus();
}

absl::StatusOr<bool> Replica::Apply(Database& transaction, const v1::SyncRequest& request,
                                    const v1::SyncResponse& response,
                                    FollowedChanges& changes) const {
  if (!request.reports().empty()) {
    ABSL_RETURN_IF_ERROR(transaction
                             .Run("DELETE FROM replica_outbox WHERE number <= ?",
                                  {request.reports().rbegin()->number()})
                             .status());
  }
  ABSL_RETURN_IF_ERROR(TakeCountedPeople(transaction, response));
  if (response.has_allowances())
    ABSL_RETURN_IF_ERROR(SetAllowances(transaction, response.allowances()));
  bool waits = false;
  for (const v1::FollowedTable& table : response.tables()) {
    if (table.name() == kDeploymentsTable) {
      ABSL_ASSIGN_OR_RETURN(waits, models_.LacksDeployed(transaction, table));
      if (waits) continue;
      changes.aliases = true;
    }
    ABSL_RETURN_IF_ERROR(ImportTable(transaction, table));
    if (table.name() == kLookupKeysTable) ABSL_RETURN_IF_ERROR(RestoreUnreportedKeys(transaction));
  }
  return waits;
}

absl::Status Replica::StoreLag(const ReplicationStatus::Lag& lag, int64_t daemons) {
  // An older time on disk only makes a restarted replica stop sooner.
  const bool due =
      absl::AbsDuration(lag.synced - stored_sync_) > std::min(absl::Seconds(5), lag.most / 10) ||
      lag.most != lag_.most || daemons != daemons_;
  lag_ = lag;
  daemons_ = daemons;
  if (!due) return absl::OkStatus();
  stored_sync_ = lag.synced;
  return database_
      ->Run("UPDATE replica_state SET synced = ?, max_lag = ?, daemons = ?",
            {absl::ToUnixMillis(lag.synced), absl::ToInt64Milliseconds(lag.most), daemons})
      .status();
}

absl::StatusOr<bool> Replica::Exchange(const PrimaryCalls& primary, FollowedChanges& changes) {
  ABSL_ASSIGN_OR_RETURN(const v1::SyncRequest request, NextRequest());
  const absl::Time asked = absl::Now();
  const absl::StatusOr<v1::SyncResponse> response = primary.sync(request);
  if (absl::IsPermissionDenied(response.status()))
    ABSL_RETURN_IF_ERROR(StoreLag({absl::UnixEpoch(), lag_.most}, daemons_));
  ABSL_RETURN_IF_ERROR(response.status());
  if (response->format() > kDatabaseFormat) {
    return Refused("the primary's database has format ", response->format(),
                   ", which this release cannot follow. Upgrade this replica.");
  }
  if (response->has_settings()) {
    ABSL_RETURN_IF_ERROR(TakeSettings(response->settings()));
    changes.settings = true;
  }
  bool more = false;
  ABSL_RETURN_IF_ERROR(database_->Transact([&](Database& transaction) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(more, Apply(transaction, request, *response, changes));
    return absl::OkStatus();
  }));
  identity_.set_ticket(response->ticket());
  const ReplicationStatus::Lag lag = {asked, absl::Milliseconds(response->max_lag_millis())};
  if (joined()) ABSL_RETURN_IF_ERROR(StoreLag(lag, response->daemons()));

  // The pause is for models that the primary could not read.
  models_due_ |= !response->tables().empty() || asked - models_checked_ > absl::Seconds(10);
  if (models_due_) {
    if (!more) ABSL_RETURN_IF_ERROR(models_.RemoveDeleted(changes.deleted_jobs));
    ABSL_ASSIGN_OR_RETURN(models_due_, models_.FetchSome(primary.fetch_model, kFetchSeconds));
    models_checked_ = asked;
  }
  more |= models_due_ || !request.has_allowances() || response->more_people();
  if (!more && !joined()) ABSL_RETURN_IF_ERROR(StoreLag(lag, response->daemons()));
  return more;
}

absl::StatusOr<bool> Replica::Follow(const PrimaryCalls& primary, FollowedChanges& changes) {
  absl::StatusOr<bool> more = Guard([&] { return Exchange(primary, changes); });
  lag_.failure = more.status();
  return more;
}

absl::Status Replica::Leave(const PrimaryCalls& primary) {
  // It keeps its allowances for the next start unless the primary is there to take them.
  ABSL_ASSIGN_OR_RETURN(v1::SyncRequest request, NextRequest());
  request.clear_versions();
  ABSL_ASSIGN_OR_RETURN(const v1::SyncResponse first, primary.sync(request));
  ABSL_RETURN_IF_ERROR(
      database_->Transact([](Database& transaction) { return SetAllowances(transaction, {}); }));
  ABSL_ASSIGN_OR_RETURN(request, NextRequest());
  request.clear_versions();
  request.set_leaving(true);
  request.set_ticket(first.ticket());
  return primary.sync(request).status();
}

}  // namespace cleave
