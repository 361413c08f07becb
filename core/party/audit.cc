#include "core/party/audit.h"

#include <limits>
#include <utility>

#include "absl/time/clock.h"

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/party/ledgers/audit_chain.h"
#include "core/party/replica/outbox.h"

namespace cleave {
namespace {

absl::Status EndEntry(Database& transaction, int64_t number) {
  ABSL_RETURN_IF_ERROR(
      transaction.Run("DELETE FROM audit_open WHERE entry = ?", {number}).status());
  ABSL_RETURN_IF_ERROR(AuditChain(transaction).Link(number, /*ended=*/true));
  ABSL_ASSIGN_OR_RETURN(const std::vector<AuditEntry> entries,
                        AuditLog(transaction).List(number - 1, 1));
  const AuditEntry& entry = entries.at(0);
  v1::ReplicaReport report;
  v1::AuditReport& copy = *report.mutable_audit();
  copy.set_time(entry.time);
  copy.set_peer(entry.who);
  copy.set_action(entry.action);
  copy.set_dataset(entry.dataset);
  copy.set_job_id(entry.job);
  copy.set_decision(entry.decision);
  copy.set_detail(entry.detail);
  copy.set_rows(entry.rows);
  copy.set_bytes(entry.bytes);
  return AddToOutbox(transaction, report);
}

// Returns its number.
absl::StatusOr<int64_t> StoreEntry(Database& transaction, const AuditEntry& entry, bool ended) {
  ABSL_ASSIGN_OR_RETURN(
      int64_t number,
      transaction.Number("UPDATE audit SET decision = ?, detail = ?, rows = ?, bytes = ? WHERE "
                         "number = (SELECT entry FROM audit_open WHERE entry = ?) RETURNING number",
                         {entry.decision, entry.detail, entry.rows, entry.bytes, entry.number}));
  if (number > 0) return number;
  const AuditChain chain(transaction);
  ABSL_RETURN_IF_ERROR(chain.LinkUnchained());
  ABSL_ASSIGN_OR_RETURN(
      number, transaction.Number(
                  "INSERT INTO audit VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING number",
                  {entry.time, entry.who, entry.action, entry.dataset, entry.job, entry.decision,
                   entry.detail, entry.rows, entry.bytes}));
  if (ended) return number;
  ABSL_RETURN_IF_ERROR(transaction.Run("INSERT INTO audit_open VALUES (?)", {number}).status());
  ABSL_RETURN_IF_ERROR(chain.Link(number, /*ended=*/false));
  return number;
}

}  // namespace

absl::Status AuditLog::Record(AuditEntry& entry) const {
  if (entry.time.empty()) entry.time = TimeText(absl::Now());
  const bool ended = entry.ended || entry.who.empty();
  int64_t number = 0;
  ABSL_RETURN_IF_ERROR(database_.Transact([&](Database& transaction) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(number, StoreEntry(transaction, entry, ended));
    return ended ? EndEntry(transaction, number) : absl::OkStatus();
  }));
  entry.number = number;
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

absl::StatusOr<std::vector<AuditEntry>> AuditLog::Find(const AuditQuery& query) const {
  // A job with a validation dataset has both names in its entry.
  const std::string sql =
      absl::StrCat("SELECT * FROM audit WHERE number ", query.newest_first ? "<" : ">",
                   " ?1 AND time BETWEEN ?2 AND ?3 AND (?4 = '' OR who = ?4) AND (?5 = '' OR "
                   "(instr(dataset, ?5) "
                   "AND instr(', ' || dataset || ', ', ', ' || ?5 || ', '))) ORDER BY number ",
                   query.newest_first ? "DESC" : "ASC", " LIMIT ?6");
  const int64_t start =
      query.newest_first && query.after == 0 ? std::numeric_limits<int64_t>::max() : query.after;
  ABSL_ASSIGN_OR_RETURN(
      const auto rows, database_.Run(sql.c_str(), {start, query.since ? TimeText(*query.since) : "",
                                                   query.until ? TimeText(*query.until) : "~",
                                                   query.peer, query.dataset, query.limit}));
  std::vector<AuditEntry> entries;
  entries.reserve(rows.size());
  for (const Database::Row& row : rows) {
    entries.push_back({std::stoll(row[0]), row[1], row[2], row[3], row[4], row[5], row[6], row[7],
                       std::stoll(row[8]), std::stoll(row[9])});
  }
  return entries;
}

absl::Status AuditLog::Recover() const {
  ABSL_ASSIGN_OR_RETURN(const auto open, database_.Run("SELECT entry FROM audit_open"));
  ABSL_ASSIGN_OR_RETURN(const bool unchained, AuditChain(database_).HasUnchained());
  if (open.empty() && !unchained) return absl::OkStatus();
  return database_.Transact([&](Database& transaction) -> absl::Status {
    ABSL_RETURN_IF_ERROR(AuditChain(transaction).LinkUnchained());
    for (const Database::Row& row : open)
      ABSL_RETURN_IF_ERROR(EndEntry(transaction, std::stoll(row[0])));
    return absl::OkStatus();
  });
}

}  // namespace cleave
