#include "core/base/fields.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/numbers.h"

#include "core/base/status.h"
#include "core/base/text.h"

namespace cleave {
namespace {

// Empty for a list or an object.
std::string Spelling(const Json& value) {
  if (value.is_structured()) return "";
  return value.is_string() ? value.get<std::string>() : value.dump();
}

template <typename T>
std::string WithBounds(std::string_view noun, Range<T> range) {
  const bool low = range.min != Range<T>().min;
  if (range.max == Range<T>().max) {
    return low ? absl::StrCat(noun, " of at least ", range.min) : std::string(noun);
  }
  return low ? absl::StrCat(noun, " from ", range.min, " to ", range.max)
             : absl::StrCat(noun, " of at most ", range.max);
}

std::optional<int64_t> ParseWhole(std::string_view text) {
  if (int64_t whole = 0; absl::SimpleAtoi(text, &whole)) return whole;
  const std::optional<double> number = ParseNumber(text);
  if (!number || *number != std::trunc(*number) || std::abs(*number) > 0x1p53) return std::nullopt;
  return static_cast<int64_t>(*number);
}

}  // namespace

Fields::Fields(const Json& object, std::string place) : object_(object), place_(std::move(place)) {
  if (!object.is_object() && !object.is_null()) {
    Expected("", "keys with values, as in {key: value}", object);
  }
}

bool Fields::Has(std::string_view key) { return !Optional(key).is_null(); }

const Json& Fields::Optional(std::string_view key) {
  static const Json kAbsent;
  Know(key);
  const auto found = object_.find(key);
  return found == object_.end() ? kAbsent : *found;
}

const Json& Fields::Required(std::string_view key, std::string_view example) {
  Know(key).use = Argument::Use::kRequired;
  if (!Has(key)) Fail("", absl::StrCat("\"", key, "\" is missing. Add ", key, ": ", example));
  return Optional(key);
}

bool Fields::Bool(std::string_view key, bool fallback) {
  if (!Has(key)) return Settle(key, fallback);
  const std::optional<bool> boolean = ParseTruth(Spelling(Optional(key)));
  if (!boolean) Expected(key, "true or false", Optional(key));
  return Settle(key, boolean.value_or(fallback));
}

int64_t Fields::Int(std::string_view key, Range<int64_t> range, std::optional<int64_t> fallback) {
  if (fallback && !Has(key)) return Settle(key, *fallback);
  return Settle(key, ToInt(Required(key, "NUMBER"), key, range));
}

double Fields::Number(std::string_view key, Range<double> range, std::optional<double> fallback) {
  if (fallback && !Has(key)) return Settle(key, *fallback);
  return Settle(key, ToNumber(Required(key, "NUMBER"), key, range));
}

std::string Fields::Text(std::string_view key, std::optional<std::string_view> fallback) {
  if (fallback && !Has(key)) return Settle(key, std::string(*fallback));
  return Settle(key, ToText(Required(key, "NAME"), key));
}

std::string Fields::Name(std::string_view key, std::string_view what) {
  std::string name = Text(key);
  if (const absl::Status checked = CheckName(what, name); !checked.ok()) {
    Fail(key, checked.message());
  }
  return name;
}

std::vector<double> Fields::Numbers(std::string_view key, Range<double> range) {
  std::vector<double> numbers;
  if (Optional(key).is_object()) Expected(key, "a list of numbers", Optional(key));
  for (const Json& item : Optional(key)) {
    numbers.push_back(ToNumber(item, Indexed(key, numbers.size()), range));
  }
  return numbers.empty() ? numbers : Settle(key, numbers);
}

std::vector<int64_t> Fields::Ints(std::string_view key, Range<int64_t> range) {
  std::vector<int64_t> numbers;
  if (Optional(key).is_object()) Expected(key, "a list of whole numbers", Optional(key));
  for (const Json& item : Optional(key)) {
    numbers.push_back(
        ToInt(item, Optional(key).is_array() ? Indexed(key, numbers.size()) : key, range));
  }
  return numbers.empty() ? numbers : Settle(key, numbers);
}

std::vector<std::string> Fields::Texts(std::string_view key) {
  std::vector<std::string> texts;
  if (Optional(key).is_object()) Expected(key, "a list of names", Optional(key));
  for (const Json& item : Optional(key)) texts.push_back(ToText(item, Indexed(key, texts.size())));
  return texts;
}

void Fields::Ignore(std::initializer_list<std::string_view> keys) {
  for (const std::string_view key : keys) Know(key).use = Argument::Use::kIgnored;
}

void Fields::Fail(std::string_view key, std::string_view message) {
  status_.Update(At(Place(key), Invalid(message)));
}

std::string Fields::Place(std::string_view key) const {
  return absl::StrCat(place_, place_.empty() || key.empty() ? "" : ".", key);
}

absl::Status Fields::Finish() const {
  if (!object_.is_object()) return status_;
  for (const auto& [key, value] : object_.items()) {
    if (std::ranges::find(known_, key, &Argument::key) != known_.end()) continue;
    std::vector<std::string> valid;
    for (const Argument& argument : known_) {
      if (argument.use != Argument::Use::kIgnored) valid.push_back(argument.key);
    }
    const std::string quoted = Quoted(key);
    return Invalid(Place(quoted.substr(1, quoted.size() - 2)), ": unknown key ", quoted, ". ",
                   Suggestion(key, valid));
  }
  return status_;
}

std::string Fields::Word(std::string_view key, std::initializer_list<std::string> words) {
  return words.begin()[ChoiceIndex(key, words, *words.begin())];
}

size_t Fields::ChoiceIndex(std::string_view key, std::span<const std::string> names,
                           std::optional<std::string_view> fallback) {
  if (!fallback && !Has(key) && object_.is_object()) {
    // This key decides which other keys are valid, so a misspelling of it has to be reported here.
    for (const auto& [other, value] : object_.items()) {
      if (std::ranges::find(names, Spelling(value)) == names.end()) continue;
      Fail("", absl::StrCat("unknown key ", Quoted(other), ". Did you mean ", Quoted(key), "?"));
    }
  }
  if (!fallback) Required(key, absl::StrCat("one of ", Listed(names)));
  const std::string name = Text(key, fallback);
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return found - names.begin();
  Fail(key, absl::StrCat("unknown ", key, " ", Quoted(name), ". ", Suggestion(name, names)));
  return 0;
}

Argument& Fields::Know(std::string_view key) {
  const auto found = std::ranges::find(known_, key, &Argument::key);
  return found != known_.end() ? *found : known_.emplace_back(std::string(key));
}

int64_t Fields::ToInt(const Json& value, std::string_view key, Range<int64_t> range) {
  const std::optional<int64_t> whole = ParseWhole(Spelling(value));
  if (whole && *whole >= range.min && *whole <= range.max) return *whole;
  Expected(key, WithBounds("a whole number", range), value);
  return std::clamp<int64_t>(1, range.min, range.max);
}

double Fields::ToNumber(const Json& value, std::string_view key, Range<double> range) {
  const std::optional<double> number = ParseNumber(Spelling(value));
  if (number && *number >= range.min && *number <= range.max) return *number;
  Expected(key, WithBounds("a number", range), value);
  return std::clamp(0.0, range.min, range.max);
}

std::string Fields::ToText(const Json& value, std::string_view key) {
  if (value.is_structured() || value.is_null()) Expected(key, "a name", value);
  return Spelling(value);
}

void Fields::Expected(std::string_view key, std::string_view wanted, const Json& found) {
  Fail(key, absl::StrCat("expected ", wanted, ", but found ", Described(found), "."));
}

std::string Indexed(std::string_view place, size_t index) {
  return absl::StrCat(place, "[", index, "]");
}

std::string Described(const Json& value) {
  if (value.is_structured()) return value.is_array() ? "a list" : "an object";
  return value.is_string() ? Quoted(Spelling(value)) : value.dump();
}

}  // namespace cleave
