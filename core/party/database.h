// A party's SQLite database. Safe from any thread, and other processes may have it open too.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"

#include "core/base/files.h"

struct sqlite3;

namespace cleave {

inline constexpr int64_t kDatabaseFormat = 1;

class Database {
 public:
  // Bytes to store as a BLOB, where a string_view is stored as TEXT.
  struct Bytes {
    std::string_view bytes;
  };
  using Argument = std::variant<int64_t, std::string_view, Bytes>;
  // Each value as text or bytes. NULL is empty.
  using Row = std::vector<std::string>;

  // Makes `file`, which must not exist, with empty tables.
  static absl::Status Create(const Path& file);

  // FAILED_PRECONDITION: a newer release wrote it. It is then left untouched.
  static absl::StatusOr<std::unique_ptr<Database>> Open(const Path& file);

  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  // Runs one statement, durably. `sql` is always a constant: values go in `arguments`.
  absl::StatusOr<std::vector<Row>> Run(const char* sql,
                                       std::initializer_list<Argument> arguments = {});

 private:
  explicit Database(Path file) : file_(std::move(file)) {}

  static absl::StatusOr<std::unique_ptr<Database>> Connect(const Path& file);
  absl::Status LastError() const;

  Path file_;
  std::mutex mutex_;
  sqlite3* connection_ = nullptr;
};

}  // namespace cleave
