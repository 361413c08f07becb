#include "core/data/column_type.h"

#include <set>

#include "absl/container/flat_hash_map.h"

#include "core/base/status.h"
#include "core/base/text.h"

namespace cleave {
namespace {

bool IsWord(const Cell& cell) { return !cell.is_number() && !cell.word.empty(); }

// Wraps a slow test of a word, so that a column of categories pays once for each.
template <typename Test>
auto Memoised(Test test) {
  return
      [test, known = absl::flat_hash_map<std::string_view, bool>()](std::string_view word) mutable {
        constexpr size_t kMostKnown = 1 << 14;
        if (const auto found = known.find(word); found != known.end()) return found->second;
        const bool result = test(word);
        if (known.size() < kMostKnown) known.emplace(word, result);
        return result;
      };
}

bool HoldsBooleans(const Column& column) {
  return !column.Find([](int64_t, const Cell& cell) {
    return cell.is_number() ? cell.number != 0 && cell.number != 1
                            : IsWord(cell) && !ParseTruth(cell.word);
  });
}

// Whether at least nine in ten of the non-missing cells are dates, or all but one.
bool HoldsDates(const Column& column) {
  const ColumnFacts& facts = column.facts();
  const int64_t filled = facts.numbers + facts.words;
  const int64_t allowed = std::max<int64_t>(filled / 10, filled > 2 ? 1 : 0);
  DateParser day_first(true);
  DateParser month_first(false);
  int64_t others = facts.numbers;
  if (others > allowed) return false;
  auto is_date = Memoised(
      [&](std::string_view word) { return day_first.Days(word) || month_first.Days(word); });
  return !column.Find([&](int64_t, const Cell& cell) {
    if (IsWord(cell) && !is_date(cell.word)) ++others;
    return others > allowed;
  });
}

// A few codes such as 1, 2, 3+ count as text. A column counts as numbers if nearly all cells are
// numeric, or if most are and it has many different values.
bool HoldsNumbers(const Column& column) {
  constexpr size_t kMostCodes = 20;
  const ColumnFacts& facts = column.facts();
  const int64_t filled = facts.numbers + facts.words;
  int64_t numeric = facts.numbers;
  std::set<std::string> codes;
  auto resembles_number = Memoised([](std::string_view word) { return ResemblesNumber(word); });
  column.ForEach([&](int64_t, const Cell& cell) {
    numeric += IsWord(cell) && resembles_number(cell.word) ? 1 : 0;
  });
  if (2 * numeric <= filled) return false;
  column.Find([&](int64_t, const Cell& cell) {
    if (!cell.is_gap()) codes.insert(cell.Text());
    return codes.size() > kMostCodes;
  });
  return 10 * numeric >= 9 * filled || codes.size() > kMostCodes || numeric + 1 == filled;
}

// Chooses the order, day first or month first, in which more of the dates can be read.
absl::StatusOr<bool> IsDayFirst(const Column& column) {
  if (column.date_order() != DateOrder::kAuto) return column.date_order() == DateOrder::kDayFirst;
  DateParser day_first(true);
  DateParser month_first(false);
  int64_t lead = 0;
  std::optional<int64_t> twofold;
  column.ForEach([&](int64_t row, const Cell& cell) {
    if (cell.word.substr(0, 3).find_first_of("/-") == std::string_view::npos) return;
    const std::optional<double> one = day_first.Days(cell.word);
    const std::optional<double> other = month_first.Days(cell.word);
    lead += (one ? 1 : 0) - (other ? 1 : 0);
    if (one && other && one != other && !twofold) twofold = row;
  });
  if (lead != 0 || !twofold) return lead >= 0;
  return column.BadCell(
      *twofold,
      "can be read with the day or with the month first, and no date in the "
      "column shows which. Its owner settles it with --dates dmy or --dates mdy.");
}

}  // namespace

ColumnType InferType(const Column& column) {
  if (column.is_list()) return ColumnType::kList;
  if (column.facts().words == 0 || HoldsBooleans(column)) return ColumnType::kNumber;
  if (HoldsDates(column)) return ColumnType::kDate;
  return HoldsNumbers(column) ? ColumnType::kNumber : ColumnType::kText;
}

absl::StatusOr<NumberReader> NumberReader::For(const Column& column, ColumnType type) {
  constexpr std::string_view kWaysOut =
      " Correct it, or have its owner mark it as missing with --gaps. Or give the column another "
      "type under `types`, or exclude the column.";
  if (column.is_list()) {
    const auto row = column.Find([](int64_t, const Cell& cell) { return cell.is_number(); });
    return column.BadCell(row.value_or(0), "is where a single value is needed. Check the export.");
  }
  if (type == ColumnType::kDate) {
    ABSL_ASSIGN_OR_RETURN(const bool day_first, IsDayFirst(column));
    NumberReader reader(column, true, day_first);
    const std::optional<int64_t> stray = column.Find(
        [&](int64_t, const Cell& cell) { return !cell.is_gap() && std::isnan(reader(cell)); });
    if (!stray) return reader;
    return column.BadCell(*stray,
                          absl::StrCat("is not a date like the column's others.", kWaysOut));
  }
  ABSL_RETURN_IF_ERROR(column.facts().doubt);
  if (column.facts().words == 0 || HoldsBooleans(column)) return NumberReader(column, false, true);
  const int64_t stray = column.Find([](int64_t, const Cell& cell) { return IsWord(cell); }).value();
  return column.BadCell(
      stray,
      absl::StrCat("is not a number without a unit, with the column's decimal mark.", kWaysOut));
}

double NumberReader::Convert(const Cell& cell) {
  // An id column stores its numbers only as text.
  if (!dates_)
    return ParseSpelledNumber(cell.word, '.')
        .value_or(ParseTruth(cell.word).value_or(false) ? 1 : 0);
  return (cell.word.empty() ? parser_.Days(cell.Text()) : parser_.Days(cell.word))
      .value_or(kNoNumber);
}

std::vector<double> NumberReader::Gather(std::span<const PlacedRow> rows) {
  std::vector<double> values(rows.size());
  column_.Visit(rows,
                [&](PlacedRow row, const Cell& cell) { values[row.position] = (*this)(cell); });
  return values;
}

}  // namespace cleave
