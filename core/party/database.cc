#include "core/party/database.h"

#include <fcntl.h>

#include <cerrno>

#include "absl/strings/numbers.h"
#include "sqlite3.h"

#include "core/base/status.h"

namespace cleave {
namespace {

// docs/formats.md describes the tables.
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

// A release that does not know these opens the database all the same, so they are added where they
// are missing, and the format stays.
constexpr const char* kAddedTables[] = {
    R"sql(CREATE TABLE IF NOT EXISTS deployments (
      number INTEGER PRIMARY KEY AUTOINCREMENT, alias TEXT NOT NULL, record BLOB NOT NULL))sql",
    R"sql(CREATE TABLE IF NOT EXISTS applications (
      name TEXT PRIMARY KEY, fingerprint TEXT NOT NULL UNIQUE))sql",
};

int BindArgument(sqlite3_stmt* statement, int position, const Database::Argument& argument) {
  if (const auto* number = std::get_if<int64_t>(&argument)) {
    return sqlite3_bind_int64(statement, position, *number);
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
  // Absolute, so that SQLite cannot take a folder named "file:..." for a URI.
  if (sqlite3_open_v2(absolute(file).c_str(), &database->connection_, SQLITE_OPEN_READWRITE,
                      nullptr) != SQLITE_OK) {
    return database->LastError();
  }
  sqlite3_busy_timeout(database->connection_, 10'000);
  return database;
}

absl::Status Database::Create(const Path& file) {
  // Made here so that it is the owner's alone. SQLite gives its journal the same permissions.
  ABSL_RETURN_IF_ERROR(OpenFile(file, O_WRONLY | O_CREAT | O_EXCL).status());
  ABSL_ASSIGN_OR_RETURN(const std::unique_ptr<Database> database, Connect(file));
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
    // Closing would move what a crash left in the log into the file.
    sqlite3_db_config(database->connection_, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, had_log ? 1 : 0,
                      nullptr);
    return Refused(file.string(), ": the database has format ", format,
                   ", but this release reads up to format ", kDatabaseFormat, ". Upgrade Cleave.");
  }
  ABSL_RETURN_IF_ERROR(database->Run("PRAGMA synchronous = FULL").status());
  for (const char* table : kAddedTables) ABSL_RETURN_IF_ERROR(database->Run(table).status());
  return database;
}

Database::~Database() { sqlite3_close(connection_); }

absl::StatusOr<std::vector<Database::Row>> Database::Run(
    const char* sql, std::initializer_list<Argument> arguments) {
  const std::scoped_lock lock(mutex_);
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
  const int cause = sqlite3_system_errno(connection_);
  const bool full =
      code == SQLITE_FULL || (code == SQLITE_IOERR && (cause == ENOSPC || cause == EDQUOT));
  return Error(full ? absl::StatusCode::kResourceExhausted : absl::StatusCode::kInternal,
               file_.string(), ": ", sqlite3_errmsg(connection_),
               full ? ". Free some disk space." : ".");
}

}  // namespace cleave
