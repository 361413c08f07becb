#include "core/party/database.h"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>

#include "absl/strings/numbers.h"
#include "absl/time/clock.h"
#include "sqlite3.h"

#include "core/base/status.h"
#include "core/base/stopwatch.h"

namespace cleave {
namespace {

// docs/internals/formats.md describes the tables.
constexpr char kSchema[] = R"sql(
  PRAGMA journal_mode = WAL;
  BEGIN;
  CREATE TABLE peers (
    name TEXT PRIMARY KEY, address TEXT NOT NULL, certificate TEXT NOT NULL,
    fingerprint TEXT NOT NULL UNIQUE, proxy TEXT NOT NULL);
  CREATE TABLE datasets (name TEXT PRIMARY KEY, file TEXT NOT NULL, options TEXT NOT NULL);
  CREATE TABLE weights (name TEXT PRIMARY KEY, file BLOB NOT NULL);
  CREATE TABLE grants (
    peer TEXT NOT NULL, dataset TEXT NOT NULL, terms TEXT NOT NULL, PRIMARY KEY (peer, dataset));
  CREATE TABLE jobs (
    number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, record BLOB NOT NULL,
    part_step INTEGER, request BLOB NOT NULL, request_id TEXT UNIQUE);
  CREATE TABLE epochs (
    job TEXT NOT NULL, epoch INTEGER NOT NULL, record BLOB NOT NULL, PRIMARY KEY (job, epoch));
  CREATE TABLE alignments (
    number INTEGER PRIMARY KEY AUTOINCREMENT, key BLOB NOT NULL UNIQUE, record BLOB NOT NULL);
  CREATE TABLE audit (
    number INTEGER PRIMARY KEY AUTOINCREMENT, time TEXT NOT NULL, who TEXT NOT NULL,
    action TEXT NOT NULL, dataset TEXT NOT NULL, job TEXT NOT NULL, decision TEXT NOT NULL,
    detail TEXT NOT NULL, rows INTEGER NOT NULL, bytes INTEGER NOT NULL);
  PRAGMA user_version = 1;
  COMMIT;
)sql";

// Older releases can open a database that has these tables, so they are added where they are
// missing, without a new format number.
constexpr const char* kAddedTables[] = {
    R"sql(CREATE TABLE IF NOT EXISTS deployments (
      number INTEGER PRIMARY KEY AUTOINCREMENT, alias TEXT NOT NULL, record BLOB NOT NULL))sql",
    R"sql(CREATE TABLE IF NOT EXISTS applications (
      name TEXT PRIMARY KEY, fingerprint TEXT NOT NULL UNIQUE))sql",
    R"sql(CREATE TABLE IF NOT EXISTS application_terms (
      fingerprint TEXT PRIMARY KEY, models TEXT NOT NULL, max_rate INTEGER NOT NULL))sql",
    R"sql(CREATE TABLE IF NOT EXISTS next_certificates (
      replaces TEXT PRIMARY KEY, certificate TEXT NOT NULL, fingerprint TEXT NOT NULL UNIQUE))sql",
    R"sql(CREATE TABLE IF NOT EXISTS released_models (
      peer TEXT NOT NULL, dataset TEXT NOT NULL, job TEXT NOT NULL, fit INTEGER NOT NULL,
      PRIMARY KEY (peer, dataset, job, fit)))sql",
    R"sql(CREATE TABLE IF NOT EXISTS released_people (
      peer TEXT NOT NULL, dataset TEXT NOT NULL, person INTEGER NOT NULL,
      PRIMARY KEY (peer, dataset, person)) WITHOUT ROWID)sql",
    R"sql(CREATE TABLE IF NOT EXISTS released_totals (
      peer TEXT NOT NULL, dataset TEXT NOT NULL, people INTEGER NOT NULL,
      PRIMARY KEY (peer, dataset)))sql",
    R"sql(CREATE TABLE IF NOT EXISTS released_counts (
      peer TEXT NOT NULL, dataset TEXT NOT NULL, time INTEGER NOT NULL))sql",
    R"sql(CREATE TABLE IF NOT EXISTS released_lookups (
      peer TEXT NOT NULL, dataset TEXT NOT NULL, day INTEGER NOT NULL, lookups INTEGER NOT NULL,
      PRIMARY KEY (peer, dataset, day)))sql",
    R"sql(CREATE TABLE IF NOT EXISTS lookup_keys (
      number INTEGER PRIMARY KEY AUTOINCREMENT, peer TEXT NOT NULL, dataset TEXT NOT NULL,
      job TEXT NOT NULL, id BLOB NOT NULL UNIQUE, key BLOB NOT NULL, version TEXT NOT NULL,
      reasons INTEGER NOT NULL, confirmed INTEGER NOT NULL))sql",
    R"sql(CREATE TABLE IF NOT EXISTS label_releases (
      dataset TEXT NOT NULL, label TEXT NOT NULL, job TEXT NOT NULL, scorecard TEXT NOT NULL,
      epsilon REAL NOT NULL, query BLOB NOT NULL, answer BLOB NOT NULL))sql",
    R"sql(CREATE TABLE IF NOT EXISTS audit_chain (
      number INTEGER PRIMARY KEY, entry INTEGER NOT NULL, ended INTEGER NOT NULL,
      hash BLOB NOT NULL, UNIQUE (entry, ended)))sql",
    "CREATE TABLE IF NOT EXISTS audit_open (entry INTEGER PRIMARY KEY)",
    R"sql(CREATE TABLE IF NOT EXISTS usage (
      number INTEGER PRIMARY KEY, day TEXT NOT NULL, peer TEXT NOT NULL, dataset TEXT NOT NULL,
      job TEXT NOT NULL, use TEXT NOT NULL, rows INTEGER NOT NULL, people INTEGER,
      dropped INTEGER NOT NULL, UNIQUE (day, peer, dataset, job, use)))sql",
    R"sql(CREATE TABLE IF NOT EXISTS usage_people (
      number INTEGER PRIMARY KEY, usage INTEGER NOT NULL, people BLOB NOT NULL))sql",
    "CREATE INDEX IF NOT EXISTS usage_people_by_usage ON usage_people (usage)",
    "CREATE TABLE IF NOT EXISTS usage_fits (hash BLOB PRIMARY KEY) WITHOUT ROWID",
    R"sql(CREATE TABLE IF NOT EXISTS erasures (
      number INTEGER PRIMARY KEY AUTOINCREMENT, dataset TEXT NOT NULL, keys BLOB NOT NULL,
      ids BLOB NOT NULL, loose_ids BLOB NOT NULL))sql",
    R"sql(CREATE TABLE IF NOT EXISTS id_rules (
      dataset TEXT PRIMARY KEY, rule TEXT NOT NULL, changed INTEGER NOT NULL))sql",
    "CREATE TABLE IF NOT EXISTS peer_replicas (name TEXT PRIMARY KEY, addresses TEXT NOT NULL)",
    R"sql(CREATE TABLE IF NOT EXISTS replicas (
      id TEXT PRIMARY KEY, name TEXT NOT NULL, seen INTEGER NOT NULL, reported INTEGER NOT NULL,
      removed INTEGER NOT NULL))sql",
    R"sql(CREATE TABLE IF NOT EXISTS allowances (
      replica TEXT NOT NULL, quota TEXT NOT NULL, peer TEXT NOT NULL, dataset TEXT NOT NULL,
      day INTEGER NOT NULL, used INTEGER NOT NULL, ceiling INTEGER NOT NULL,
      PRIMARY KEY (quota, peer, dataset, day, replica)))sql",
    R"sql(CREATE TABLE IF NOT EXISTS quota_demands (
      quota TEXT NOT NULL, peer TEXT NOT NULL, dataset TEXT NOT NULL, amount INTEGER NOT NULL,
      time INTEGER NOT NULL, PRIMARY KEY (quota, peer, dataset)))sql",
    "CREATE TABLE IF NOT EXISTS table_versions (name TEXT PRIMARY KEY, version INTEGER NOT NULL)",
    "CREATE TABLE IF NOT EXISTS model_versions (job TEXT PRIMARY KEY, version INTEGER NOT NULL)",
    R"sql(CREATE TABLE IF NOT EXISTS released_log (
      number INTEGER PRIMARY KEY AUTOINCREMENT, record BLOB NOT NULL))sql",
    R"sql(CREATE TABLE IF NOT EXISTS replica_state (
      id TEXT NOT NULL, synced INTEGER NOT NULL, max_lag INTEGER NOT NULL,
      daemons INTEGER NOT NULL, people_after INTEGER NOT NULL))sql",
    "CREATE TABLE IF NOT EXISTS replica_models (job TEXT PRIMARY KEY, version INTEGER NOT NULL)",
    R"sql(CREATE TABLE IF NOT EXISTS replica_outbox (
      number INTEGER PRIMARY KEY AUTOINCREMENT, record BLOB NOT NULL))sql",
};

constexpr char kDurable[] = "PRAGMA synchronous = FULL";
// So that a destroyed key does not stay in a free part of the file.
constexpr char kOverwriting[] = "PRAGMA secure_delete = ON";
constexpr double kLockWaitSeconds = 10;

int BindArgument(sqlite3_stmt* statement, int position, const Database::Argument& argument) {
  if (const auto* number = std::get_if<int64_t>(&argument)) {
    return sqlite3_bind_int64(statement, position, *number);
  }
  if (const auto* real = std::get_if<double>(&argument)) {
    return sqlite3_bind_double(statement, position, *real);
  }
  // SQLite takes a null pointer for NULL, and an empty view may hold one.
  const auto start = [](std::string_view view) { return view.empty() ? "" : view.data(); };
  if (const auto* text = std::get_if<std::string_view>(&argument)) {
    return sqlite3_bind_text64(statement, position, start(*text), text->size(), SQLITE_STATIC,
                               SQLITE_UTF8);
  }
  const std::string_view bytes = std::get<Database::Bytes>(argument).bytes;
  return sqlite3_bind_blob64(statement, position, start(bytes), bytes.size(), SQLITE_STATIC);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Database>> Database::Connect(const Path& file) {
  std::unique_ptr<Database> database(new Database(file));
  const absl::MutexLock lock(database->mutex_);
  // Absolute, so that SQLite cannot take a folder named "file:..." for a URI.
  if (sqlite3_open_v2(absolute(file).c_str(), &database->connection_, SQLITE_OPEN_READWRITE,
                      nullptr) != SQLITE_OK) {
    return database->LastError();
  }

  return database;
}

absl::Status Database::Create(const Path& file) {
  // Made here so that it is the owner's alone. SQLite gives its journal the same permissions.
  ABSL_RETURN_IF_ERROR(OpenFile(file, O_WRONLY | O_CREAT | O_EXCL).status());
  ABSL_ASSIGN_OR_RETURN(const std::unique_ptr<Database> database, Connect(file));
  const absl::MutexLock lock(database->mutex_);
  if (sqlite3_exec(database->connection_, kSchema, nullptr, nullptr, nullptr) != SQLITE_OK) {
    return database->LastError();
  }
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<Database>> Database::Open(const Path& file) {
  std::error_code error;
  const bool had_log = exists(Path(file) += "-wal", error);
  ABSL_ASSIGN_OR_RETURN(std::unique_ptr<Database> database, Connect(file));
  ABSL_ASSIGN_OR_RETURN(const std::vector<Row> version, database->Run("PRAGMA user_version"));
  int64_t format = 0;
  if (!absl::SimpleAtoi(version.at(0).at(0), &format) || format < 1) {
    return Refused(file.string(), ": this is not a party's database. Restore it from a backup.");
  }
  if (format > kDatabaseFormat) {
    const absl::MutexLock lock(database->mutex_);
    // Closing would move what a crash left in the log into the file.
    sqlite3_db_config(database->connection_, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, had_log ? 1 : 0,
                      nullptr);
    return Refused(file.string(), ": the database has format ", format,
                   ", but this release reads up to format ", kDatabaseFormat, ". Upgrade Cleave.");
  }
  ABSL_RETURN_IF_ERROR(database->Run(kDurable).status());
  ABSL_RETURN_IF_ERROR(database->Run(kOverwriting).status());
  for (const char* table : kAddedTables) ABSL_RETURN_IF_ERROR(database->Run(table).status());
  return database;
}

Database::~Database() { sqlite3_close(connection_); }

absl::Status Database::Transact(const std::function<absl::Status(Database&)>& body) const {
  if (transaction_ != nullptr) return body(*transaction_);
  // Closing the connection rolls back whatever was not committed.
  ABSL_ASSIGN_OR_RETURN(const std::unique_ptr<Database> own, Connect(file_));
  ABSL_RETURN_IF_ERROR(own->Run(kDurable).status());
  ABSL_RETURN_IF_ERROR(own->Run(kOverwriting).status());
  ABSL_RETURN_IF_ERROR(own->Run("BEGIN IMMEDIATE").status());
  own->transaction_ = own.get();
  ABSL_RETURN_IF_ERROR(body(*own));
  return own->Run("COMMIT").status();
}

// SQLite's own busy handler would wait with the mutex held, and so stall every reader.
absl::StatusOr<std::vector<Database::Row>> Database::Run(
    const char* sql, std::initializer_list<Argument> arguments) {
  const Stopwatch waited;
  for (absl::Duration pause = absl::Milliseconds(1);;
       pause = std::min(2 * pause, absl::Milliseconds(25))) {
    absl::StatusOr<std::vector<Row>> rows = RunOnce(sql, arguments);
    if (CauseOf(rows.status()) != Cause::kDatabaseLocked || waited.seconds() > kLockWaitSeconds)
      return rows;
    absl::SleepFor(pause);
  }
}

absl::StatusOr<int64_t> Database::Number(const char* sql,
                                         std::initializer_list<Argument> arguments) {
  ABSL_ASSIGN_OR_RETURN(const std::vector<Row> rows, Run(sql, arguments));
  return rows.empty() || rows[0][0].empty() ? 0 : std::stoll(rows[0][0]);
}

absl::StatusOr<std::vector<Database::Row>> Database::RunOnce(
    const char* sql, std::initializer_list<Argument> arguments) {
  const absl::MutexLock lock(mutex_);
  sqlite3_stmt* statement = nullptr;
  if (sqlite3_prepare_v2(connection_, sql, -1, &statement, nullptr) != SQLITE_OK)
    return LastError();
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(statement, sqlite3_finalize);
  int position = 0;
  for (const Argument& argument : arguments) {
    if (BindArgument(statement, ++position, argument) != SQLITE_OK) return LastError();
  }
  std::vector<Row> rows;
  int result = SQLITE_OK;
  while ((result = sqlite3_step(statement)) == SQLITE_ROW) {
    Row& row = rows.emplace_back();
    for (int i = 0; i < sqlite3_column_count(statement); ++i) {
      const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement, i));
      row.emplace_back(bytes, bytes + sqlite3_column_bytes(statement, i));
    }
  }
  if (result != SQLITE_DONE) return LastError();
  return rows;
}

absl::Status Database::LastError() const {
  const int code = sqlite3_errcode(connection_);
  const int system_error = sqlite3_system_errno(connection_);
  const std::string what = absl::StrCat(file_.string(), ": ", sqlite3_errmsg(connection_), ".");
  if (code == SQLITE_FULL ||
      (code == SQLITE_IOERR && (system_error == ENOSPC || system_error == EDQUOT))) {
    return Error(Cause::kDiskFull, what, " Free some disk space.");
  }
  if (code == SQLITE_BUSY) {
    return Error(Cause::kDatabaseLocked, what,
                 " Another program is writing to it. Try again once that has finished.");
  }
  return WithCause(code == SQLITE_NOMEM ? Cause::kOutOfMemory : Cause::kFolderUnusable,
                   absl::InternalError(what));
}

std::vector<std::string> FirstColumn(const std::vector<Database::Row>& rows) {
  std::vector<std::string> values(rows.size());
  std::ranges::transform(rows, values.begin(), [](const Database::Row& row) { return row[0]; });
  return values;
}

}  // namespace cleave
