// The people whom the owner has had a dataset forget. Only keyed hashes are stored, and none is
// ever removed. Safe from any thread.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "core/data/dataset.h"
#include "core/party/database.h"
#include "core/party/ledgers/people.h"

namespace cleave {

// One dataset's forgotten people, as of some moment. A person is known both by key and by id as it
// is written, so a change of the dataset's id rule brings nobody back. A new rule often comes with
// a new way to write the ids, so from then on they also match whatever their case, punctuation and
// leading zeros.
class Forgotten {
 public:
  Forgotten(const Key& secret, std::string_view dataset)
      : of_key_(PersonHasher::OfKeys(secret, dataset)),
        of_id_(PersonHasher::OfIds(secret, dataset)) {}

  // The number of the dataset's latest erasure. 0 if it has none.
  int64_t version() const { return version_; }

  bool Has(std::string_view key, std::string_view id) const;
  bool Has(const Dataset& dataset, int64_t row) const {
    return version_ > 0 && Has(dataset.Key(row), dataset.Id(row));
  }

 private:
  friend class Erasures;

  PersonHasher of_key_;
  PersonHasher of_id_;
  People keys_;
  People ids_;
  // Only of those who were forgotten under an earlier rule.
  People loose_ids_;
  int64_t version_ = 0;
};

class Erasures {
 public:
  Erasures(Database& database, const Key& secret) : database_(database), secret_(secret) {}

  // Also destroys the keys of the dataset's private tables, which have those people's activations.
  // Call it within a transaction.
  absl::Status Add(const std::string& dataset, std::span<const std::string> keys,
                   std::span<const std::string> ids) const;

  // Call it when the dataset's id rule has changed, in the same transaction.
  static absl::Status NoteNewRule(Database& database, const std::string& dataset);

  absl::StatusOr<Forgotten> Of(std::string_view dataset) const;
  // As in Forgotten. With an empty name, it is for all datasets together.
  absl::StatusOr<int64_t> Version(std::string_view dataset = "") const;

 private:
  Database& database_;
  Key secret_;
};

}  // namespace cleave
