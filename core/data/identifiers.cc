#include "core/data/identifiers.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"

#include "core/data/column_type.h"

namespace cleave {
namespace {

constexpr size_t kFewestJudged = 50;
constexpr size_t kMostJudged = 5'000;

// Whether the name's last word is one such as "id", as in "loan_id" or "AccountNo".
bool NamedLikeId(const std::string& name) {
  size_t start = name.size();
  while (start > 0 && absl::ascii_isalpha(name[start - 1])) {
    --start;
    if (start > 0 && absl::ascii_isupper(name[start]) && absl::ascii_islower(name[start - 1]))
      break;
  }
  constexpr std::string_view kWords[] = {"id", "key", "no", "nr", "num", "number", "ref", "code"};
  return std::ranges::count(kWords, absl::AsciiStrToLower(name.substr(start))) > 0;
}

template <typename T>
double DistinctShare(std::vector<T>& values) {
  std::ranges::sort(values);
  size_t distinct = 1;
  for (size_t i = 1; i < values.size(); ++i) distinct += values[i] != values[i - 1] ? 1 : 0;
  return static_cast<double>(distinct) / static_cast<double>(values.size());
}

bool AreIdNumbers(const std::string& name, std::vector<double> values) {
  if (DistinctShare(values) < 0.999) return false;
  const auto count = static_cast<double>(values.size());
  const double middle_half = values[values.size() * 3 / 4] - values[values.size() / 4];
  // Measurements as dense as these would repeat about this often, as birthdays do.
  const double chance_repeats = count * count / 8 / middle_half;
  const bool one_length =
      values[0] >= 1e6 && values.back() < 10 * std::pow(10, std::floor(std::log10(values[0])));
  const double step = values[1] - values[0];
  const bool even_steps = values.back() - values[0] == step * (count - 1);
  return chance_repeats >= 10 + count / 200 || one_length || even_steps || NamedLikeId(name);
}

}  // namespace

bool LooksLikeId(const Dataset& dataset, const Column& column) {
  if (column.is_list()) return false;
  const bool text = column.facts().words > column.facts().numbers;
  const Rows& rows = dataset.rows_by_key();
  std::vector<std::string> words;
  std::vector<double> numbers;
  for (size_t i = 0; i < std::min(rows.size(), kMostJudged); ++i) {
    const Cell cell = column[rows[i]];
    if (cell.is_gap() || (i > 0 && dataset.SameId(rows[i], rows[i - 1]))) continue;
    if (text) {
      words.push_back(cell.Text());
    } else if (std::isfinite(cell.number) && cell.number == std::floor(cell.number)) {
      numbers.push_back(cell.number);
    } else {
      return false;
    }
  }
  if (words.size() >= kFewestJudged)
    return DistinctShare(words) >= 0.95 && InferType(column) == ColumnType::kText;
  return numbers.size() >= kFewestJudged && AreIdNumbers(column.name(), std::move(numbers));
}

}  // namespace cleave
