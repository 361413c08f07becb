// People as keyed hashes of their ids, which is how usage and erasures are stored.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/key.h"

namespace cleave {

// In ascending order, without repeats, unless said otherwise.
using People = std::vector<uint64_t>;

// SipHash-2-4. Without the party's secret, a hash says nothing of an id.
class PersonHasher {
 public:
  // For the keys of one dataset, as Dataset::Key gives them.
  static PersonHasher OfKeys(const Key& secret, std::string_view dataset) {
    return PersonHasher(secret.Fold("keys of people").Fold(dataset));
  }
  // For its ids as they are written, as Dataset::Id gives them.
  static PersonHasher OfIds(const Key& secret, std::string_view dataset) {
    return PersonHasher(secret.Fold("ids of people").Fold(dataset));
  }

  uint64_t operator()(std::string_view id) const;

 private:
  explicit PersonHasher(const Key& key) : key_(key) {}

  Key key_;
};

// `people` may be in any order, and have repeats.
People Distinct(People people);

// As a BLOB: 8 bytes each, little-endian. AppendPeople leaves the result in no order.
std::string_view PeopleBytes(std::span<const uint64_t> people);
void AppendPeople(std::string_view bytes, People& people);

}  // namespace cleave
