#include "core/party/ledgers/usage_ledger.h"

#include <algorithm>

#include "absl/time/clock.h"

#include "core/base/status.h"
#include "core/party/replica/outbox.h"

// The people of a row of `usage` are sorted runs in `usage_people`. A new run is merged with the
// latest ones of about its size, so that a row has few runs and a person is seldom rewritten. The
// row's `people` is NULL while those runs have not been counted.

namespace cleave {
namespace {

constexpr size_t kLongestRun = 4'000'000;
// A replica that was away can report this late, and still have its people counted once.
constexpr absl::Duration kScoredPeopleKept = absl::Hours(8 * 24);

absl::StatusOr<int64_t> CountRuns(Database& database, int64_t usage) {
  ABSL_ASSIGN_OR_RETURN(const auto runs,
                        database.Run("SELECT people FROM usage_people WHERE usage = ?", {usage}));
  People people;
  for (const Database::Row& run : runs) {
    const auto before = std::ssize(people);
    AppendPeople(run[0], people);
    std::ranges::inplace_merge(people, people.begin() + before);
    people.erase(std::ranges::unique(people).begin(), people.end());
  }
  return std::ssize(people);
}

absl::Status AddRun(Database& transaction, int64_t usage, People run) {
  ABSL_ASSIGN_OR_RETURN(
      const auto sizes,
      transaction.Run("SELECT number, length(people) / 8 FROM usage_people WHERE usage = ? ORDER "
                      "BY number DESC",
                      {usage}));
  for (const Database::Row& earlier : sizes) {
    const size_t size = std::stoull(earlier[1]);
    if (size > 2 * run.size() || size + run.size() > kLongestRun) break;
    ABSL_ASSIGN_OR_RETURN(
        const auto taken,
        transaction.Run("DELETE FROM usage_people WHERE number = ? RETURNING people",
                        {earlier[0]}));
    AppendPeople(taken.at(0)[0], run);
    run = Distinct(std::move(run));
  }
  return transaction
      .Run("INSERT INTO usage_people VALUES (NULL, ?, ?)",
           {usage, Database::Bytes{PeopleBytes(run)}})
      .status();
}

// Counts the people of earlier days, and drops those who were only predicted or scored long ago.
absl::Status CloseEarlierDays(Database& transaction) {
  const absl::Time now = absl::Now();
  ABSL_ASSIGN_OR_RETURN(
      const auto uncounted,
      transaction.Run("SELECT number FROM usage WHERE people IS NULL AND day < ?", {DayText(now)}));
  for (const Database::Row& row : uncounted) {
    ABSL_ASSIGN_OR_RETURN(const int64_t people, CountRuns(transaction, std::stoll(row[0])));
    ABSL_RETURN_IF_ERROR(
        transaction.Run("UPDATE usage SET people = dropped + ? WHERE number = ?", {people, row[0]})
            .status());
  }
  ABSL_ASSIGN_OR_RETURN(
      const auto old,
      transaction.Run("UPDATE usage SET dropped = people WHERE day < ? AND use != 'train' AND "
                      "dropped != people RETURNING number",
                      {DayText(now - kScoredPeopleKept)}));
  for (const Database::Row& row : old) {
    ABSL_RETURN_IF_ERROR(
        transaction.Run("DELETE FROM usage_people WHERE usage = ?", {row[0]}).status());
  }
  return absl::OkStatus();
}

v1::ReplicaReport UsageReportOf(const UsageKey& key, int64_t rows, const People& people) {
  v1::ReplicaReport report;
  v1::UsageReport& usage = *report.mutable_usage();
  usage.set_day(key.day);
  usage.set_peer(key.peer);
  usage.set_dataset(key.dataset);
  usage.set_job_id(key.job);
  usage.set_use(key.use);
  usage.set_rows(rows);
  usage.mutable_people()->Assign(people.begin(), people.end());
  return report;
}

}  // namespace

std::string DayText(absl::Time time) {
  return absl::FormatTime("%E4Y-%m-%d", time, absl::UTCTimeZone());
}

absl::Status UsageLedger::Add(const UsageKey& key, int64_t rows, const People& people) const {
  if (rows == 0) return absl::OkStatus();
  return database_.Transact([&](Database& transaction) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(
        const int64_t known,
        transaction.Number("SELECT 1 FROM usage WHERE day = ? LIMIT 1", {key.day}));
    ABSL_ASSIGN_OR_RETURN(
        const int64_t usage,
        transaction.Number(
            "INSERT INTO usage VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, NULL, 0) ON "
            "CONFLICT DO UPDATE SET rows = rows + ?6, people = NULL RETURNING number",
            {key.day, key.peer, key.dataset, key.job, key.use, rows}));
    for (auto first = people.begin(); first != people.end();) {
      const auto end = first + std::min<ptrdiff_t>(kLongestRun, people.end() - first);
      ABSL_RETURN_IF_ERROR(AddRun(transaction, usage, People(std::exchange(first, end), end)));
    }
    if (known == 0) ABSL_RETURN_IF_ERROR(CloseEarlierDays(transaction));
    return AddToOutbox(transaction, UsageReportOf(key, rows, people));
  });
}

absl::Status UsageLedger::AddFit(const UsageKey& key, int64_t fit, const People& people) const {
  const Digest hash = Hash({key.job, key.dataset, absl::StrCat(fit), PeopleBytes(people)});
  return database_.Transact([&](Database& transaction) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(
        const int64_t added,
        transaction.Number("INSERT OR IGNORE INTO usage_fits VALUES (?) RETURNING 1",
                           {Database::Bytes{AsChars(hash)}}));
    return UsageLedger(transaction).Add(key, added * std::ssize(people), people);
  });
}

absl::StatusOr<std::vector<DailyUsage>> UsageLedger::List(std::string_view prefix) const {
  ABSL_ASSIGN_OR_RETURN(
      const auto rows,
      database_.Run("SELECT day, peer, dataset, job, use, rows, people, dropped, number FROM usage "
                    "WHERE day BETWEEN ?1 AND ?1 || '~' ORDER BY day, peer, dataset, job, use",
                    {prefix}));
  std::vector<DailyUsage> usage;
  for (const Database::Row& row : rows) {
    const bool counted = !row[6].empty();
    ABSL_ASSIGN_OR_RETURN(const int64_t recent,
                          counted ? 0 : CountRuns(database_, std::stoll(row[8])));
    usage.push_back({{row[0], row[1], row[2], row[3], row[4]},
                     std::stoll(row[5]),
                     std::stoll(row[counted ? 6 : 7]) + recent});
  }
  return usage;
}

absl::StatusOr<std::set<std::string>> UsageLedger::JobsOn(std::string_view dataset) const {
  ABSL_ASSIGN_OR_RETURN(
      const auto rows,
      database_.Run("SELECT job FROM usage WHERE dataset = ? AND use = 'train'", {dataset}));
  const std::vector<std::string> jobs = FirstColumn(rows);
  return std::set(jobs.begin(), jobs.end());
}

absl::StatusOr<std::set<std::string>> UsageLedger::JobsOn(std::string_view dataset,
                                                          const People& people) const {
  ABSL_ASSIGN_OR_RETURN(
      const auto rows,
      database_.Run("SELECT job, number FROM usage WHERE dataset = ? AND use = 'train'",
                    {dataset}));
  std::set<std::string> jobs;
  for (const Database::Row& row : rows) {
    ABSL_ASSIGN_OR_RETURN(
        const auto runs,
        database_.Run("SELECT people FROM usage_people WHERE usage = ?", {row[1]}));
    for (const Database::Row& bytes : runs) {
      People run;
      AppendPeople(bytes[0], run);
      const auto in_run = [&](uint64_t person) { return std::ranges::binary_search(run, person); };
      if (std::ranges::any_of(people, in_run)) jobs.insert(row[0]);
    }
  }
  return jobs;
}

}  // namespace cleave
