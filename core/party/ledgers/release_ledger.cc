#include "core/party/ledgers/release_ledger.h"

#include <algorithm>
#include <cstring>
#include <set>

#include "absl/time/clock.h"

#include "core/base/status.h"
#include "core/base/stopwatch.h"
#include "core/base/text.h"
#include "core/party/ledgers/counted_people.h"
#include "core/party/replica/outbox.h"

namespace cleave {
namespace {

// How long replicas get to hand back the part of a quota that a job needs.
constexpr double kRecallSeconds = 3;

absl::StatusOr<int64_t> ModelsOf(Database& database, const Grant& grant,
                                 std::string_view except_job = "") {
  return database.Number(
      "SELECT COUNT(*) FROM released_models WHERE peer = ? AND dataset = ? AND job != ?",
      {grant.peer, grant.dataset, except_job});
}

absl::Status AdmitModels(const Grant& grant, int64_t used, int64_t wanted) {
  if (grant.max_models == 0 || used + wanted <= grant.max_models) return absl::OkStatus();
  return GrantRefusal(absl::StrCat("its grant allows ", Counted(grant.max_models, "model"),
                                   ", and ", used, " have been used. This needs ", wanted,
                                   wanted > 1 ? ", with its folds and comparisons." : " more."),
                      grant, absl::StrCat(" --max-models=", used + wanted, " --amend"));
}

// Counts all of `people` or none. Returns false if there is room only in replicas' allowances.
absl::StatusOr<bool> CountAll(Database& transaction, const Grant& grant,
                              std::span<const int64_t> people) {
  const CountedPeople counted(transaction, grant.peer, grant.dataset);
  ABSL_ASSIGN_OR_RETURN(const std::vector<int64_t> fresh, counted.Uncounted(people));
  if (fresh.empty()) return true;
  ABSL_ASSIGN_OR_RETURN(const int64_t before, counted.Total());
  if (const int64_t total = before + std::ssize(fresh); total > grant.max_people) {
    return GrantRefusal(absl::StrCat("its grant allows ", WithCommas(grant.max_people),
                                     " people, but this would make ", WithCommas(total), ".",
                                     " With events, a person counts once for each date."),
                        grant, absl::StrCat(" --max-people=", total, " --amend"));
  }
  const Allowances allowances(transaction);
  ABSL_ASSIGN_OR_RETURN(const int64_t held, allowances.Held(counted.quota()));
  if (before + held + std::ssize(fresh) > grant.max_people) {
    ABSL_RETURN_IF_ERROR(allowances.Demand(counted.quota(), std::ssize(fresh)));
    return false;
  }
  ABSL_RETURN_IF_ERROR(counted.Add(fresh));
  ABSL_RETURN_IF_ERROR(counted.Share(fresh));
  return true;
}

}  // namespace

absl::StatusOr<Released> ReleaseLedger::Of(const Grant& grant) const {
  Released released;
  ABSL_ASSIGN_OR_RETURN(released.models, ModelsOf(database_, grant));
  ABSL_ASSIGN_OR_RETURN(released.people,
                        CountedPeople(database_, grant.peer, grant.dataset).Total());
  return released;
}

absl::Status ReleaseLedger::CheckModels(const Grant& grant, std::string_view job_id,
                                        int64_t fits) const {
  ABSL_ASSIGN_OR_RETURN(const int64_t used, ModelsOf(database_, grant, job_id));
  return AdmitModels(grant, used, fits);
}

absl::Status ReleaseLedger::CountModel(const Grant& grant, std::string_view job_id,
                                       int64_t fit) const {
  if (!grant.is_protected() && grant.max_models == 0) return absl::OkStatus();
  ABSL_ASSIGN_OR_RETURN(
      const int64_t counted,
      database_.Number("SELECT 1 FROM released_models WHERE peer = ? AND dataset = ? AND job = ? "
                       "AND fit = ?",
                       {grant.peer, grant.dataset, job_id, fit}));
  if (counted > 0) return absl::OkStatus();
  ABSL_ASSIGN_OR_RETURN(const bool replica, IsReplica(database_));
  if (replica) return FirstUseAtReplica();
  return database_.Transact([&](Database& transaction) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(const int64_t used, ModelsOf(transaction, grant));
    ABSL_ASSIGN_OR_RETURN(
        const auto added,
        transaction.Run("INSERT OR IGNORE INTO released_models VALUES (?, ?, ?, ?) RETURNING fit",
                        {grant.peer, grant.dataset, job_id, fit}));
    return added.empty() ? absl::OkStatus() : AdmitModels(grant, used, 1);
  });
}

absl::Status ReleaseLedger::RecordCount(const Grant& grant, int64_t ids, absl::Time now) const {
  return database_.Transact([&](Database& transaction) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(
        const int64_t counts,
        transaction.Number(
            "SELECT COUNT(*) FROM released_counts WHERE peer = ? AND dataset = ? AND time > ?",
            {grant.peer, grant.dataset, absl::ToUnixSeconds(now - absl::Hours(24))}));
    ABSL_RETURN_IF_ERROR(AdmitCount(grant, ids, counts));
    return transaction
        .Run("INSERT INTO released_counts VALUES (?, ?, ?)",
             {grant.peer, grant.dataset, absl::ToUnixSeconds(now)})
        .status();
  });
}

std::vector<int64_t> ReleaseLedger::Hashed(std::span<const std::string_view> ids) const {
  std::vector<int64_t> people(ids.size());
  for (size_t i = 0; i < ids.size(); ++i) {
    std::memcpy(&people[i], key_.Fold(ids[i]).bytes().data(), sizeof(int64_t));
  }
  return people;
}

absl::Status ReleaseLedger::CountPeople(const Grant& grant,
                                        std::span<const std::string_view> ids) const {
  if (grant.max_people == 0) return absl::OkStatus();
  const std::vector<int64_t> people = Hashed(ids);
  for (std::optional<Stopwatch> waited; !waited || waited->seconds() < kRecallSeconds;) {
    absl::StatusOr<bool> counted;
    ABSL_RETURN_IF_ERROR(database_.Transact([&](Database& transaction) {
      counted = CountAll(transaction, grant, people);
      return counted.status();
    }));
    if (*counted) return absl::OkStatus();
    if (!waited) waited.emplace();
    absl::SleepFor(absl::Milliseconds(300));
  }
  return Shareable(Error(Cause::kInterrupted,
                         "a replica that is away holds part of the grant's --max-people. Its owner "
                         "can start it, or see: cleave -C DIR replicas"));
}

absl::StatusOr<std::vector<size_t>> ReleaseLedger::CountPeopleWithinLimit(
    const Grant& grant, std::span<const std::string_view> ids) const {
  std::vector<size_t> refused;
  if (grant.max_people == 0) return refused;
  const std::vector<int64_t> people = Hashed(ids);
  // Most lookups are of known people, and need not wait for the disk.
  ABSL_ASSIGN_OR_RETURN(std::vector<int64_t> fresh,
                        CountedPeople(database_, grant.peer, grant.dataset).Uncounted(people));
  if (fresh.empty()) return refused;
  std::set<int64_t> beyond;
  ABSL_RETURN_IF_ERROR(database_.Transact([&](Database& transaction) -> absl::Status {
    const CountedPeople counted(transaction, grant.peer, grant.dataset);
    ABSL_ASSIGN_OR_RETURN(fresh, counted.Uncounted(people));
    ABSL_ASSIGN_OR_RETURN(const int64_t before, counted.Total());
    ABSL_ASSIGN_OR_RETURN(const int64_t taken,
                          Allowances(transaction)
                              .Take(counted.quota(), grant.max_people - before, std::ssize(fresh)));
    beyond.insert(fresh.begin() + taken, fresh.end());
    fresh.resize(taken);
    ABSL_RETURN_IF_ERROR(counted.Add(fresh));
    return counted.Share(fresh);
  }));
  for (size_t i = 0; i < people.size(); ++i) {
    if (beyond.contains(people[i])) refused.push_back(i);
  }
  return refused;
}

}  // namespace cleave
