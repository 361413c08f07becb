// A party's SQLite database. Safe from any thread, and other processes may have it open too.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"

#include "core/base/files.h"

struct sqlite3;

namespace cleave {

// The newest format. A database keeps format 1 until it holds something that needs a newer one.
inline constexpr int64_t kDatabaseFormat = 2;

class Database {
 public:
  // Bytes to store as a BLOB, where a string_view is stored as TEXT.
  struct Bytes {
    std::string_view bytes;
  };
  using Argument = std::variant<int64_t, std::string_view, Bytes, double>;
  // Each value as text or bytes. NULL is empty.
  using Row = std::vector<std::string>;

  // Makes `file`, which must not exist, with empty tables.
  static absl::Status Create(const Path& file);

  // FAILED_PRECONDITION: a newer release wrote it. The file is then left untouched.
  static absl::StatusOr<std::unique_ptr<Database>> Open(const Path& file);

  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  // Runs one statement, durably. `sql` is made only of constants: values go in `arguments`.
  // It waits up to 10 seconds for another connection's write lock, and then fails with
  // Cause::kDatabaseLocked. Other threads can read meanwhile.
  absl::StatusOr<std::vector<Row>> Run(const char* sql,
                                       std::initializer_list<Argument> arguments = {});

  // The same, for a statement that gives one whole number. 0 if it gives none, or NULL.
  absl::StatusOr<int64_t> Number(const char* sql, std::initializer_list<Argument> arguments = {});

  // Call before storing a restriction that a reader of format 1 would ignore.
  absl::Status RequireFormat2() { return Run("PRAGMA user_version = 2").status(); }

  // Runs `body` in one transaction, on a connection of its own. All of its changes are committed
  // or, if it fails, none. It holds the write lock, so it must be quick and write nowhere else.
  // Within a transaction, `body` becomes part of that one.
  absl::Status Transact(const std::function<absl::Status(Database&)>& body) const;

 private:
  explicit Database(Path file) : file_(std::move(file)) {}
  static absl::StatusOr<std::unique_ptr<Database>> Connect(const Path& file);

  absl::StatusOr<std::vector<Row>> RunOnce(const char* sql,
                                           std::initializer_list<Argument> arguments);
  absl::Status LastError() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  Path file_;
  // This connection, if Transact made it.
  Database* transaction_ = nullptr;
  absl::Mutex mutex_;
  sqlite3* connection_ ABSL_GUARDED_BY(mutex_) = nullptr;
};

// The first value of each row.
std::vector<std::string> FirstColumn(const std::vector<Database::Row>& rows);

}  // namespace cleave
