// The audit log: who asked this party for what, the decision, and how much was sent. Entries are
// never removed, and form the hash chain of core/party/ledgers/audit_chain.h. Safe from any thread.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"

#include "core/party/database.h"

namespace cleave {

struct AuditEntry {
  // Both are set by Record.
  int64_t number = 0;
  std::string time;
  // A peer's name. Empty for the owner.
  std::string who;
  // A peer's train, align, predict, check, count or describe, or the owner's command.
  std::string action;
  std::string dataset;
  std::string job;
  // The decision on a peer's request: waiting, allowed, approved, refused or rejected.
  std::string decision;
  // What was asked for and, unless it succeeded, how it ended.
  std::string detail;
  // The number of rows whose activations were sent, and the bytes of all frames sent.
  int64_t rows = 0;
  int64_t bytes = 0;
  // Set it for the last Record of a peer's call. An owner's entry has always ended.
  bool ended = false;
};

// An unset or empty field matches every entry.
struct AuditQuery {
  // Both are included.
  std::optional<absl::Time> since;
  std::optional<absl::Time> until;
  std::string peer;
  std::string dataset;
  // Only the entries that come after this number, in the order that is asked for.
  int64_t after = 0;
  bool newest_first = false;
  // A negative one means no limit.
  int64_t limit = -1;
};

class AuditLog {
 public:
  explicit AuditLog(Database& database) : database_(database) {}

  // Adds `entry`, durably. If it has been recorded before and has not ended, this brings its
  // decision, detail, rows and bytes up to date.
  absl::Status Record(AuditEntry& entry) const;

  // For something that the owner did.
  absl::Status RecordOwner(std::string action, std::string dataset, std::string job,
                           std::string detail) const;

  // Oldest first: at most `limit` of the entries after number `after`. A negative `limit` means no
  // limit.
  absl::StatusOr<std::vector<AuditEntry>> List(int64_t after = 0, int64_t limit = -1) const {
    return Find({.after = after, .limit = limit});
  }
  absl::StatusOr<std::vector<AuditEntry>> Find(const AuditQuery& query) const;

  // Ends the entries of the calls that a crash cut short, and chains any that an earlier release
  // wrote. No call may be under way.
  absl::Status Recover() const;

 private:
  Database& database_;
};

}  // namespace cleave
