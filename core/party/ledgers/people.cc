#include "core/party/ledgers/people.h"

#include <algorithm>

#include "sodium.h"

namespace cleave {

uint64_t PersonHasher::operator()(std::string_view id) const {
  uint64_t hash = 0;
  static_assert(sizeof hash == crypto_shorthash_BYTES);
  crypto_shorthash(reinterpret_cast<uint8_t*>(&hash), AsBytes(id), id.size(), key_.bytes().data());
  return hash;
}

People Distinct(People people) {
  std::ranges::sort(people);
  people.erase(std::ranges::unique(people).begin(), people.end());
  return people;
}

std::string_view PeopleBytes(std::span<const uint64_t> people) {
  return {reinterpret_cast<const char*>(people.data()), people.size_bytes()};
}

void AppendPeople(std::string_view bytes, People& people) {
  const size_t before = people.size();
  const size_t more = bytes.size() / sizeof(uint64_t);
  people.resize(before + more);
  bytes.copy(reinterpret_cast<char*>(people.data() + before), more * sizeof(uint64_t));
}

}  // namespace cleave
