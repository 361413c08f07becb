#include "core/party/ledgers/erasures.h"

#include <algorithm>

#include "absl/strings/ascii.h"

#include "core/base/status.h"
#include "core/party/lookup_keys.h"

namespace cleave {
namespace {

People HashAll(const PersonHasher& hasher, std::span<const std::string> texts) {
  People people(texts.size());
  std::ranges::transform(texts, people.begin(), hasher);
  return Distinct(std::move(people));
}

std::string LooseId(std::string_view id) {
  std::string loose;
  for (const char letter : id) {
    const bool kept = absl::ascii_isalnum(letter) || !absl::ascii_isascii(letter);
    if (kept && (letter != '0' || !loose.empty())) loose += absl::ascii_tolower(letter);
  }
  return loose;
}

}  // namespace

bool Forgotten::Has(std::string_view key, std::string_view id) const {
  return version_ > 0 &&
         (std::ranges::binary_search(keys_, of_key_(key)) ||
          std::ranges::binary_search(ids_, of_id_(id)) ||
          (!loose_ids_.empty() && std::ranges::binary_search(loose_ids_, of_id_(LooseId(id)))));
}

absl::Status Erasures::Add(const std::string& dataset, std::span<const std::string> keys,
                           std::span<const std::string> ids) const {
  // A reader of format 1 would go on using these people.
  ABSL_RETURN_IF_ERROR(database_.RequireFormat2());
  ABSL_RETURN_IF_ERROR(LookupKeys(database_).DestroyAll({.dataset = dataset}));
  const PersonHasher of_id = PersonHasher::OfIds(secret_, dataset);
  std::vector<std::string> loose(ids.size());
  std::ranges::transform(ids, loose.begin(), LooseId);
  return database_
      .Run("INSERT INTO erasures VALUES (NULL, ?, ?, ?, ?)",
           {dataset,
            Database::Bytes{PeopleBytes(HashAll(PersonHasher::OfKeys(secret_, dataset), keys))},
            Database::Bytes{PeopleBytes(HashAll(of_id, ids))},
            Database::Bytes{PeopleBytes(HashAll(of_id, loose))}})
      .status();
}

absl::Status Erasures::NoteNewRule(Database& database, const std::string& dataset) {
  return database
      .Run(
          "INSERT INTO erasures SELECT NULL, ?1, x'', x'', x'' WHERE EXISTS (SELECT 1 FROM "
          "erasures WHERE dataset = ?1)",
          {dataset})
      .status();
}

absl::StatusOr<Forgotten> Erasures::Of(std::string_view dataset) const {
  ABSL_ASSIGN_OR_RETURN(
      const auto rows,
      database_.Run(
          "SELECT number, keys, ids, loose_ids FROM erasures WHERE dataset = ? ORDER BY number",
          {dataset}));
  Forgotten forgotten(secret_, dataset);
  People loose;
  for (const Database::Row& row : rows) {
    forgotten.version_ = std::stoll(row[0]);
    AppendPeople(row[1], forgotten.keys_);
    AppendPeople(row[2], forgotten.ids_);
    AppendPeople(row[3], loose);
    if (row[2].empty()) forgotten.loose_ids_ = Distinct(loose);
  }
  for (People* people : {&forgotten.keys_, &forgotten.ids_}) *people = Distinct(std::move(*people));
  return forgotten;
}

absl::StatusOr<int64_t> Erasures::Version(std::string_view dataset) const {
  return database_.Number(
      "SELECT number FROM erasures WHERE ? IN ('', dataset) ORDER BY number DESC LIMIT 1",
      {dataset});
}

}  // namespace cleave
