// How an owner wants its table read. docs/reference/tables.md is the reference.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "core/base/document.h"

namespace cleave {

enum class Repeats : uint8_t { kRefuse, kFirst, kLast, kMany };
enum class Decimal : uint8_t { kAuto, kPoint, kComma };
enum class DateOrder : uint8_t { kAuto, kDayFirst, kMonthFirst };

struct TableOptions {
  // The keys are the names of the command line's options, without their dashes.
  // INVALID_ARGUMENT: a value is wrong. The message starts with the option.
  static absl::StatusOr<TableOptions> FromJson(const Json& json);
  Json ToJson() const;

  // The columns that together identify a row.
  std::vector<std::string> id = {"id"};
  // The steps of the id rule, in the form that IdRule::Parse takes.
  std::vector<std::string> id_rule;
  Repeats repeats = Repeats::kRefuse;
  Decimal decimal = Decimal::kAuto;
  DateOrder dates = DateOrder::kAuto;
  // Extra spellings of a missing value.
  std::vector<std::string> gaps;
};

}  // namespace cleave
