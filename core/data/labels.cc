#include "core/data/labels.h"

#include <algorithm>
#include <limits>
#include <map>
#include <utility>

#include "ATen/ops/empty.h"
#include "absl/strings/ascii.h"

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/base/unicode.h"
#include "core/data/cells.h"

namespace cleave {
namespace {

constexpr float kNoLabel = std::numeric_limits<float>::quiet_NaN();

// Equal for the spellings of one class, such as 1 and 1.0, or Yes and yes. Numbers sort first.
using ClassKey = std::pair<double, std::string>;

ClassKey KeyOfClass(std::string_view label) {
  if (const std::optional<double> number = ParseNumber(label)) {
    // Long codes differ in digits that a double drops.
    return {*number, std::abs(*number) < 0x1p53 ? "" : std::string(label)};
  }
  return {std::numeric_limits<double>::infinity(),
          ParseTruth(label) ? absl::AsciiStrToLower(label) : std::string(label)};
}

struct LabelClass {
  // The shortest spelling, then the least, so that the rows' order does not matter.
  std::string name;
  int64_t first_row = 0;
  int64_t count = 0;
  float index = 0;
};
using Classes = std::map<ClassKey, LabelClass>;

Classes FindClasses(const Table& table, size_t column) {
  Classes classes;
  for (int64_t row = 0; row < table.rows(); ++row) {
    const std::string_view cell = table.Cell(column, row);
    if (IsGap(cell)) continue;
    LabelClass& found =
        classes.try_emplace(KeyOfClass(cell), LabelClass{std::string(cell), row}).first->second;
    if (std::pair(cell.size(), cell) < std::pair(found.name.size(), std::string_view(found.name))) {
      found.name = cell;
    }
    ++found.count;
  }
  return classes;
}

// Whether the first of two classes is the positive one.
absl::StatusOr<bool> FirstIsPositive(const Classes& classes,
                                     const std::optional<std::string>& positive,
                                     std::string_view where, std::string_view place) {
  const auto& [first_key, first] = *classes.begin();
  const auto& [second_key, second] = *classes.rbegin();
  const std::string both = absl::StrCat(Quoted(first.name), " and ", Quoted(second.name));
  if (positive) {
    if (classes.contains(KeyOfClass(*positive))) return KeyOfClass(*positive) == first_key;
    return Invalid(place, ".positive: ", Quoted(*positive), " is not in ", where, ", which has ",
                   both, ". Name one of those.");
  }
  if (first_key.first == 0 && second_key.first == 1) return false;
  const std::optional<bool> truth = ParseTruth(first.name);
  if (truth && ParseTruth(second.name) == !*truth) return *truth;
  return Invalid(place, ": ", where, " has ", both, ". Say which one the score is for, as in ",
                 "positive: ", Quoted(first.count < second.count ? first.name : second.name), ".");
}

absl::StatusOr<Labels> ReadValues(const Table& table, size_t column) {
  Labels labels;
  for (int64_t row = 0; row < table.rows(); ++row) {
    const std::string_view cell = table.Cell(column, row);
    const std::optional<double> value = ParseNumber(cell);
    if (value && std::abs(*value) <= std::numeric_limits<float>::max()) {
      labels.values.push_back(static_cast<float>(*value));
    } else if (IsGap(cell)) {
      labels.values.push_back(kNoLabel);
    } else {
      return table.BadCell(column, row,
                           absl::StrCat(kNotANumber, " Correct it, or change the job's task."));
    }
  }
  return labels;
}

}  // namespace

absl::Status Labels::UseClasses(const std::vector<std::string>& known) {
  std::vector<float> renumbered;
  for (const std::string& name : classes) {
    const auto found = std::ranges::find(known, KeyOfClass(name), KeyOfClass);
    if (found == known.end()) {
      return Invalid("the earlier model has no class ", Quoted(name), ", only ",
                     Printable(Listed(known)), ". Train a new model.");
    }
    renumbered.push_back(static_cast<float>(found - known.begin()));
  }
  for (float& value : values) {
    if (!classes.empty() && !std::isnan(value)) value = renumbered[static_cast<size_t>(value)];
  }
  classes = known;
  return absl::OkStatus();
}

at::Tensor Labels::Gather(const Rows& rows) const {
  at::Tensor gathered = at::empty({std::ssize(rows)}, at::kFloat);
  std::ranges::transform(rows, gathered.data_ptr<float>(),
                         [&](int64_t row) { return values[row]; });
  return gathered;
}

absl::StatusOr<Labels> ReadLabels(const Table& table, size_t column, Task task,
                                  const std::optional<std::string>& positive,
                                  std::string_view place) {
  if (task == Task::kRegression) return ReadValues(table, column);

  Classes classes = FindClasses(table, column);
  const std::string where =
      absl::StrCat("column ", Quoted(table.names()[column]), " of ", table.file().string());
  if (classes.size() < 2) {
    return Invalid(place, ".label: ", where, " has ", classes.empty() ? "no labels" : "one class",
                   ", and a model needs two to tell apart. Check the column.");
  }
  std::vector<LabelClass*> ordered;
  for (auto& [key, found] : classes) ordered.push_back(&found);
  if (task == Task::kBinary) {
    if (classes.size() > 2) {
      const LabelClass* rarest = *std::ranges::min_element(ordered, {}, &LabelClass::count);
      return table.BadCell(column, rarest->first_row,
                           absl::StrCat("is one of ", classes.size(), " different labels, but a ",
                                        "binary task needs 2. Correct it, or change the task to ",
                                        "multiclass or regression."));
    }
    ABSL_ASSIGN_OR_RETURN(const bool swap, FirstIsPositive(classes, positive, where, place));
    if (swap) std::ranges::reverse(ordered);
  }

  Labels labels;
  for (LabelClass* found : ordered) {
    found->index = static_cast<float>(labels.classes.size());
    labels.classes.push_back(found->name);
  }
  for (int64_t row = 0; row < table.rows(); ++row) {
    const std::string_view cell = table.Cell(column, row);
    labels.values.push_back(IsGap(cell) ? kNoLabel : classes.at(KeyOfClass(cell)).index);
  }
  return labels;
}

}  // namespace cleave
