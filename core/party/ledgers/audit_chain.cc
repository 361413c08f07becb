#include "core/party/ledgers/audit_chain.h"

#include <span>

#include "absl/strings/escaping.h"

#include "core/base/document.h"
#include "core/base/hash.h"
#include "core/base/status.h"

namespace cleave {
namespace {

constexpr int64_t kChainPageRows = 10'000;

// `row` has the columns of the table `audit`. Both hashes are in hex.
std::string LinkHash(std::string_view before, std::span<const std::string> row, bool ended) {
  const Digest begun = Hash({before, row[0], row[1], row[2], row[3], row[4], row[5]});
  return absl::BytesToHexString(
      AsChars(ended ? Hash({AsChars(begun), row[6], row[7], row[8], row[9]}) : begun));
}

absl::Status AppendLinks(Database& transaction, std::span<const Database::Row> entries,
                         bool ended) {
  ABSL_ASSIGN_OR_RETURN(ChainHead head, AuditChain(transaction).Head());
  Json links = Json::array();
  for (const Database::Row& entry : entries) {
    head.hash = LinkHash(head.hash, entry, ended);
    links.push_back({entry[0], head.hash});
  }
  return transaction
      .Run("INSERT INTO audit_chain SELECT NULL, value->>0, ?, unhex(value->>1) FROM json_each(?)",
           {int64_t{ended ? 1 : 0}, links.dump()})
      .status();
}

template <typename... Parts>
absl::Status BrokenChain(const Parts&... parts) {
  return Error(absl::StatusCode::kDataLoss, "the audit log does not verify: ", parts...);
}

absl::Status CheckAllChained(Database& database) {
  ABSL_ASSIGN_OR_RETURN(const auto missing,
                        database.Run("SELECT number FROM audit WHERE NOT EXISTS (SELECT 1 FROM "
                                     "audit_chain WHERE entry = audit.number) LIMIT 1"));
  if (!missing.empty()) {
    return BrokenChain("entry ", missing[0][0],
                       " is not in the chain. If an earlier release wrote it, ",
                       "`audit --head` or the daemon's next start adds it.");
  }
  ABSL_ASSIGN_OR_RETURN(const int64_t lost,
                        database.Number("SELECT seq - (SELECT count(*) FROM audit) FROM "
                                        "sqlite_sequence WHERE name = 'audit'"));
  return lost > 0 ? BrokenChain("it lacks ", lost, " of its entries.") : absl::OkStatus();
}

}  // namespace

absl::Status AuditChain::Link(int64_t entry, bool ended) const {
  ABSL_ASSIGN_OR_RETURN(const auto rows,
                        database_.Run("SELECT * FROM audit WHERE number = ?", {entry}));
  return AppendLinks(database_, rows, ended);
}

absl::Status AuditChain::LinkUnchained() const {
  while (true) {
    ABSL_ASSIGN_OR_RETURN(
        const auto rows,
        database_.Run("SELECT * FROM audit WHERE number > ifnull((SELECT max(entry) "
                      "FROM audit_chain), 0) ORDER BY number LIMIT ?",
                      {kChainPageRows}));
    if (rows.empty()) return absl::OkStatus();
    ABSL_RETURN_IF_ERROR(AppendLinks(database_, rows, /*ended=*/true));
  }
}

absl::StatusOr<bool> AuditChain::HasUnchained() const {
  ABSL_ASSIGN_OR_RETURN(const int64_t later,
                        database_.Number("SELECT (SELECT max(number) FROM audit) > ifnull((SELECT "
                                         "max(entry) FROM audit_chain), 0)"));
  return later > 0;
}

absl::StatusOr<ChainHead> AuditChain::Head() const {
  ABSL_ASSIGN_OR_RETURN(
      const auto rows,
      database_.Run("SELECT number, hash FROM audit_chain ORDER BY number DESC LIMIT 1"));
  if (rows.empty()) return ChainHead();
  return ChainHead{std::stoll(rows[0][0]), absl::BytesToHexString(rows[0][1])};
}

absl::StatusOr<ChainHead> AuditChain::Verify(const ChainHead& earlier) const {
  ChainHead head;
  bool passed = earlier == head;
  for (bool more = true; more;) {
    ABSL_ASSIGN_OR_RETURN(
        const auto links,
        database_.Run(
            "SELECT link.number, entry, ended, hash, audit.* FROM audit_chain AS link LEFT "
            "JOIN audit ON audit.number = entry WHERE link.number > ? ORDER BY "
            "link.number LIMIT ?",
            {head.links, kChainPageRows}));
    more = !links.empty();
    for (const Database::Row& link : links) {
      if (link[4].empty()) return BrokenChain("entry ", link[1], " has been removed.");
      if (std::stoll(link[0]) != head.links + 1)
        return BrokenChain("a link before that of entry ", link[1], " has been removed.");
      head = {head.links + 1, LinkHash(head.hash, std::span(link).subspan(4), link[2] == "1")};
      if (head.hash != absl::BytesToHexString(link[3]))
        return BrokenChain("entry ", link[1], " has been changed.");
      passed |= head == earlier;
    }
  }
  ABSL_RETURN_IF_ERROR(CheckAllChained(database_));
  if (passed) return head;
  return BrokenChain("it does not lead through that head. It has been rewritten or cut short ",
                     "since, or the head is another log's.");
}

}  // namespace cleave
