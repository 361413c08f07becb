// Reads the keys of one object of a document, and refuses any key that the caller never asked for.
//
//   Fields fields(dict, "top[0]");
//   const int64_t width = fields.Int("out_features", {.min = 1});
//   const bool bias = fields.Bool("bias", true);
//   ABSL_RETURN_IF_ERROR(fields.Finish());
//
// A getter never fails: it notes the first mistake and returns a harmless value, so use what it
// returned only after Finish. A key without a fallback is required. A null counts as left out.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

#include "core/base/document.h"

namespace cleave {

template <typename T>
struct Range {
  T min = std::numeric_limits<T>::lowest();
  T max = std::numeric_limits<T>::max();
};

// A key that the caller asked for.
struct Argument {
  enum class Use : uint8_t { kOptional, kRequired, kIgnored };

  std::string key;
  // The value that a getter returned, which may be the default. Null if no getter read the key.
  Json value;
  Use use = Use::kOptional;
};

class Fields {
 public:
  // `object` must outlive this. `place` is its path in the document; empty for the root.
  Fields(const Json& object, std::string place);

  bool Has(std::string_view key);
  // Whether the key is written out as null, for the few arguments where that has a meaning.
  bool IsNull(std::string_view key) { return object_.contains(key) && !Has(key); }
  // Null if the key is left out.
  const Json& Optional(std::string_view key);
  // Fails if the key is left out. The error shows `example` as a possible value.
  const Json& Required(std::string_view key, std::string_view example);

  bool Bool(std::string_view key, bool fallback);
  int64_t Int(std::string_view key, Range<int64_t> range, std::optional<int64_t> fallback = {});
  double Number(std::string_view key, Range<double> range, std::optional<double> fallback = {});
  // Accepts any scalar, and returns it as it was written.
  std::string Text(std::string_view key, std::optional<std::string_view> fallback = {});
  // Text that passes CheckName.
  std::string Name(std::string_view key, std::string_view what);

  // A lone value is a list of one, and a key that is left out is an empty list.
  std::vector<double> Numbers(std::string_view key, Range<double> range);
  std::vector<int64_t> Ints(std::string_view key, Range<int64_t> range);
  std::vector<std::string> Texts(std::string_view key);

  // Returns the row of `table` whose `name` is the key's value, or the first row after a mistake.
  template <typename Row, size_t kRows>
  const Row& Choice(std::string_view key, const Row (&table)[kRows],
                    std::optional<std::string_view> fallback = {}) {
    std::vector<std::string> names;
    for (const Row& row : table) names.emplace_back(row.name);
    return table[ChoiceIndex(key, names, fallback)];
  }

  // Returns the key's value, which must be one of `words`. The first word is the default.
  std::string Word(std::string_view key, std::initializer_list<std::string> words);

  // Like Choice, but returns the index in `names`.
  size_t ChoiceIndex(std::string_view key, std::span<const std::string> names,
                     std::optional<std::string_view> fallback);

  // For custom getters built on those above: records `value` as the key's value, and returns it.
  template <typename T>
  T Settle(std::string_view key, T value) {
    Know(key).value = value;
    return value;
  }

  // Accepts keys that have no effect here.
  void Ignore(std::initializer_list<std::string_view> keys);

  // Notes a mistake at `key`, or at the object itself if `key` is empty.
  void Fail(std::string_view key, std::string_view message);
  // Notes a mistake whose message already has its path, such as one from a nested Fields.
  void Fail(const absl::Status& mistake) { status_.Update(mistake); }

  // The path of `key` in the document.
  std::string Place(std::string_view key = "") const;

  // The first mistake so far. Use it where the keys to read next depend on what was read.
  const absl::Status& status() const { return status_; }

  // Returns INVALID_ARGUMENT if there is an unknown key, and otherwise status(). The unknown key
  // takes priority because a misspelling often explains a missing key.
  absl::Status Finish() const;

  // The keys that were asked for, in the order of asking.
  const std::vector<Argument>& arguments() const { return known_; }

 private:
  Argument& Know(std::string_view key);
  int64_t ToInt(const Json& value, std::string_view key, Range<int64_t> range);
  double ToNumber(const Json& value, std::string_view key, Range<double> range);
  std::string ToText(const Json& value, std::string_view key);
  void Expected(std::string_view key, std::string_view wanted, const Json& found);

  const Json& object_;
  std::string place_;
  std::vector<Argument> known_;
  absl::Status status_;
};

// The path of a list element, such as "parties[1]".
std::string Indexed(std::string_view place, size_t index);

// A value in an error message: its text if it is a scalar, else "a list" or "an object".
std::string Described(const Json& value);

}  // namespace cleave
