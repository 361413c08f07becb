#include "core/party/ledgers/erasures.h"

#include <algorithm>

#include "core/base/status.h"
#include "core/party/lookup_keys.h"

namespace cleave {
namespace {

People HashAll(const PersonHasher& hasher, std::span<const std::string> texts) {
  People people(texts.size());
  std::ranges::transform(texts, people.begin(), hasher);
  return Distinct(std::move(people));
}

}  // namespace

bool Forgotten::Has(std::string_view key, std::string_view id) const {
  return version_ > 0 && (std::ranges::binary_search(keys_, of_key_(key)) ||
                          std::ranges::binary_search(ids_, of_id_(id)));
}

absl::Status Erasures::Add(const std::string& dataset, std::span<const std::string> keys,
                           std::span<const std::string> ids) const {
  // A reader of format 1 would go on using these people.
  ABSL_RETURN_IF_ERROR(database_.RequireFormat2());
  ABSL_RETURN_IF_ERROR(LookupKeys(database_).DestroyAll({.dataset = dataset}));
  return database_
      .Run("INSERT INTO erasures VALUES (NULL, ?, ?, ?)",
           {dataset,
            Database::Bytes{PeopleBytes(HashAll(PersonHasher::OfKeys(secret_, dataset), keys))},
            Database::Bytes{PeopleBytes(HashAll(PersonHasher::OfIds(secret_, dataset), ids))}})
      .status();
}

absl::StatusOr<Forgotten> Erasures::Of(std::string_view dataset) const {
  ABSL_ASSIGN_OR_RETURN(
      const auto rows,
      database_.Run("SELECT number, keys, ids FROM erasures WHERE dataset = ? ORDER BY number",
                    {dataset}));
  Forgotten forgotten(secret_, dataset);
  for (const Database::Row& row : rows) {
    forgotten.version_ = std::stoll(row[0]);
    AppendPeople(row[1], forgotten.keys_);
    AppendPeople(row[2], forgotten.ids_);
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
