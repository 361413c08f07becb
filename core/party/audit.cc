#include "core/party/audit.h"

#include <utility>

#include "absl/time/clock.h"

#include "core/base/status.h"
#include "core/base/text.h"

namespace cleave {

absl::Status AuditLog::Record(AuditEntry& entry) const {
  if (entry.number == 0) entry.time = TimeText(absl::Now());
  ABSL_ASSIGN_OR_RETURN(
      const auto rows,
      database_.Run("INSERT OR REPLACE INTO audit VALUES (NULLIF(?, 0), ?, ?, ?, ?, ?, ?, ?, ?, ?) "
                    "RETURNING number",
                    {entry.number, entry.time, entry.who, entry.action, entry.dataset, entry.job,
                     entry.decision, entry.detail, entry.rows, entry.bytes}));
  entry.number = std::stoll(rows.at(0).at(0));
  return absl::OkStatus();
}

absl::Status AuditLog::RecordOwner(std::string action, std::string dataset, std::string job,
                                   std::string detail) const {
  AuditEntry entry = {.action = std::move(action),
                      .dataset = std::move(dataset),
                      .job = std::move(job),
                      .detail = std::move(detail)};
  return Record(entry);
}

absl::StatusOr<std::vector<AuditEntry>> AuditLog::List(int64_t after, int64_t limit) const {
  ABSL_ASSIGN_OR_RETURN(
      const auto rows, database_.Run("SELECT * FROM audit WHERE number > ? ORDER BY number LIMIT ?",
                                     {after, limit}));
  std::vector<AuditEntry> entries;
  entries.reserve(rows.size());
  for (const Database::Row& row : rows) {
    entries.push_back({std::stoll(row[0]), row[1], row[2], row[3], row[4], row[5], row[6], row[7],
                       std::stoll(row[8]), std::stoll(row[9])});
  }
  return entries;
}

}  // namespace cleave
