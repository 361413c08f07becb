#include "core/party/ledgers/counted_people.h"

#include <algorithm>

#include "absl/strings/str_join.h"

#include "core/base/status.h"
#include "core/party/replica/outbox.h"

namespace cleave {
namespace {

std::string JsonList(std::span<const int64_t> people) {
  return absl::StrCat("[", absl::StrJoin(people, ","), "]");
}

}  // namespace

absl::StatusOr<int64_t> CountedPeople::Total() const {
  return database_.Number("SELECT people FROM released_totals WHERE peer = ? AND dataset = ?",
                          {quota_.peer, quota_.dataset});
}

absl::Status CountedPeople::AddToTotal(int64_t people) const {
  return database_
      .Run(
          "INSERT INTO released_totals VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET people = "
          "people + ?3",
          {quota_.peer, quota_.dataset, people})
      .status();
}

absl::StatusOr<std::vector<int64_t>> CountedPeople::Uncounted(
    std::span<const int64_t> people) const {
  ABSL_ASSIGN_OR_RETURN(
      const auto rows,
      database_.Run("SELECT DISTINCT value FROM json_each(?) WHERE NOT EXISTS (SELECT 1 FROM "
                    "released_people WHERE peer = ? AND dataset = ? AND person = value)",
                    {JsonList(people), quota_.peer, quota_.dataset}));
  std::vector<int64_t> fresh(rows.size());
  std::ranges::transform(rows, fresh.begin(), [](const auto& row) { return std::stoll(row[0]); });
  return fresh;
}

absl::Status CountedPeople::Add(std::vector<int64_t> people) const {
  if (people.empty()) return absl::OkStatus();
  // In order, they fill the table's pages one after another.
  std::ranges::sort(people);
  ABSL_RETURN_IF_ERROR(database_
                           .Run("INSERT INTO released_people SELECT ?, ?, value FROM json_each(?)",
                                {quota_.peer, quota_.dataset, JsonList(people)})
                           .status());
  return AddToTotal(std::ssize(people));
}

absl::Status CountedPeople::Share(std::span<const int64_t> people) const {
  constexpr size_t kMostInRecord = 100'000;
  for (size_t first = 0; first < people.size(); first += kMostInRecord) {
    const auto some = people.subspan(first, std::min(kMostInRecord, people.size() - first));
    v1::ReplicaReport report;
    v1::CountedPeople& record = *report.mutable_people();
    record.set_peer(quota_.peer);
    record.set_dataset(quota_.dataset);
    record.mutable_people()->Assign(some.begin(), some.end());
    ABSL_RETURN_IF_ERROR(AddToOutbox(database_, report));
    ABSL_ASSIGN_OR_RETURN(const int64_t primary,
                          database_.Number("SELECT EXISTS (SELECT 1 FROM table_versions) AND NOT "
                                           "EXISTS (SELECT 1 FROM replica_state)"));
    if (primary != 0) ABSL_RETURN_IF_ERROR(AppendRecord(database_, "released_log", record));
  }
  return absl::OkStatus();
}

}  // namespace cleave
