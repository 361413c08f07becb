#include "core/data/preprocess/labels.h"

#include <algorithm>
#include <limits>
#include <map>
#include <utility>

#include "ATen/ops/empty.h"

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/data/column_type.h"

namespace cleave {
namespace {

// Equal for the spellings of one class. Numbers sort first.
using ClassKey = std::pair<double, std::string_view>;

ClassKey KeyOfClass(const Cell& label) {
  // Long codes differ in digits that a double drops.
  if (label.is_number()) return {label.number, std::abs(label.number) < 0x1p53 ? "" : label.word};
  if (const std::optional<bool> boolean = ParseTruth(label.word)) return {*boolean ? 1 : 0, ""};
  return {std::numeric_limits<double>::infinity(), label.word};
}

ClassKey KeyOfName(std::string_view name) {
  return KeyOfClass({Stored(ParseNumber(name).value_or(kNoNumber)), name});
}

struct LabelClass {
  // The shortest spelling, then the first in byte order, so that the rows' order does not matter.
  std::string name;
  int64_t first_row = 0;
  int64_t count = 0;
};

std::vector<LabelClass> FindClasses(const Column& column) {
  std::map<ClassKey, LabelClass> classes;
  column.ForEach([&](int64_t row, const Cell& cell) {
    if (cell.is_gap()) return;
    std::string name = cell.Text();
    LabelClass& found = classes.try_emplace(KeyOfClass(cell), name, row).first->second;
    if (std::pair(name.size(), name) < std::pair(found.name.size(), found.name)) {
      found.name = std::move(name);
    }
    ++found.count;
  });
  std::vector<LabelClass> ordered;
  ordered.reserve(classes.size());
  for (auto& [key, found] : classes) ordered.push_back(std::move(found));
  return ordered;
}

// Whether the first of two classes is the positive one.
absl::StatusOr<bool> FirstIsPositive(const LabelClass& first, const LabelClass& second,
                                     const std::optional<std::string>& positive,
                                     std::string_view where, std::string_view place) {
  const std::string both = absl::StrCat(Quoted(first.name), " and ", Quoted(second.name));
  if (positive) {
    if (const auto found = FindClass({first.name, second.name}, *positive)) return *found == 0;
    return Invalid(place, ".positive: ", Quoted(*positive), " is not in ", where, ", which has ",
                   both, ". Name one of those.");
  }
  if (KeyOfName(first.name).first == 0 && KeyOfName(second.name).first == 1) return false;
  return Invalid(place, ": ", where, " has ", both, ". Say which one the score is for, as in ",
                 "positive: ", Quoted(first.count < second.count ? first.name : second.name), ".");
}

absl::StatusOr<Labels> ReadValues(const Column& column) {
  const std::optional<int64_t> odd = column.Find(
      [](int64_t, const Cell& cell) { return !cell.is_gap() && !std::isfinite(cell.number); });
  if (odd) return column.BadCell(*odd, "is not a finite number. Correct it, or change the task.");
  ABSL_RETURN_IF_ERROR(NumberReader::For(column, ColumnType::kNumber).status());
  Labels labels;
  column.ForEach([&](int64_t, const Cell& cell) { labels.values.push_back(cell.number); });
  return labels;
}

}  // namespace

std::optional<size_t> FindClass(const std::vector<std::string>& classes, std::string_view label) {
  const auto found = std::ranges::find(classes, KeyOfName(label), KeyOfName);
  return found == classes.end() ? std::nullopt : std::optional(found - classes.begin());
}

at::Tensor Labels::Gather(const Rows& rows) const {
  at::Tensor gathered = at::empty({std::ssize(rows)}, at::kDouble);
  std::ranges::transform(rows, gathered.data_ptr<double>(),
                         [&](int64_t row) { return values[row]; });
  return gathered;
}

absl::StatusOr<Labels> ReadKnownLabels(const Column& column, std::vector<std::string> classes) {
  if (classes.empty()) return ReadValues(column);
  std::map<ClassKey, double> indices;
  for (const std::string& name : classes) indices.emplace(KeyOfName(name), indices.size());
  std::vector<double> values;
  const std::optional<int64_t> unknown = column.Find([&](int64_t, const Cell& cell) {
    const auto found = cell.is_gap() ? indices.end() : indices.find(KeyOfClass(cell));
    values.push_back(found == indices.end() ? kNoNumber : found->second);
    return !cell.is_gap() && (found == indices.end() || column.is_list());
  });
  if (!unknown) return Labels{std::move(classes), std::move(values)};
  return column.BadCell(*unknown, absl::StrCat("is no class of the model, which has ",
                                               Quoted(Listed(classes)), ". Correct it."));
}

absl::StatusOr<Labels> ReadLabels(const Column& column, Task task,
                                  const std::optional<std::string>& positive,
                                  std::string_view place) {
  if (task == Task::kRegression || column.is_list()) return ReadValues(column);
  std::vector<LabelClass> classes = FindClasses(column);
  const std::string where =
      absl::StrCat("column ", Quoted(column.name()), " of ", column.path().string());
  if (classes.size() < 2) {
    return Invalid(place, ".label: ", where, " has ", classes.empty() ? "no labels" : "one class",
                   ", and a model needs two to tell apart. Check the column.");
  }
  if (task == Task::kBinary) {
    if (classes.size() > 2) {
      return column.BadCell(std::ranges::min(classes, {}, &LabelClass::count).first_row,
                            absl::StrCat("is one of ", classes.size(), " different labels, but a ",
                                         "binary task needs 2. Correct it, or change the task to ",
                                         "multiclass or regression."));
    }
    ABSL_ASSIGN_OR_RETURN(const bool swap,
                          FirstIsPositive(classes[0], classes[1], positive, where, place));
    if (swap) std::ranges::reverse(classes);
  }
  std::vector<std::string> names(classes.size());
  std::ranges::transform(classes, names.begin(), &LabelClass::name);
  return ReadKnownLabels(column, std::move(names));
}

}  // namespace cleave
