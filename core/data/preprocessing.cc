#include "core/data/preprocessing.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "ATen/ops/zeros.h"
#include "absl/container/flat_hash_map.h"

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/data/cells.h"

namespace cleave {
namespace {

constexpr std::string_view kFeaturePlace = "the model's features";

absl::Status NotANumber(const Table& table, size_t column, int64_t row) {
  return table.BadCell(column, row,
                       absl::StrCat(kNotANumber, " The column is one of numbers: correct the ",
                                    "value, empty the cell, or exclude the column."));
}

// The mean, and the deviation, which is exactly 0 if all values are equal.
std::pair<double, double> MeanAndDeviation(std::span<const double> values) {
  double mean = 0;
  double squares = 0;
  double count = 0;
  for (const double value : values) {
    const double change = value - mean;
    mean += change / ++count;
    squares += change * (value - mean);
  }
  return {mean, count == 0 ? 0 : std::sqrt(squares / count)};
}

}  // namespace

absl::StatusOr<Preprocessing::Feature> Preprocessing::FitFeature(const Table& table, size_t column,
                                                                 const Rows& rows,
                                                                 std::vector<std::string>& notes) {
  Feature feature = {.column = table.names()[column]};
  std::vector<double> numbers;
  Rows words;
  size_t misspelt_numbers = 0;
  for (const int64_t row : rows) {
    const std::string_view cell = table.Cell(column, row);
    if (const std::optional<double> number = ParseNumber(cell)) {
      numbers.push_back(*number);
    } else if (!IsGap(cell)) {
      words.push_back(row);
      misspelt_numbers += ResemblesNumber(cell) ? 1 : 0;
    }
  }
  if (words.empty()) {
    std::tie(feature.mean, feature.scale) = MeanAndDeviation(numbers);
    if (!std::isfinite(feature.scale)) {
      const auto size = [&](int64_t row) {
        return std::abs(ParseNumber(table.Cell(column, row)).value_or(0));
      };
      return table.BadCell(column, std::ranges::max(rows, {}, size), "is too large. Correct it.");
    }
    if (feature.scale == 0) {
      notes.push_back(absl::StrCat("Column ", Quoted(feature.column), " is ",
                                   numbers.empty() ? "empty" : "constant",
                                   " in the training rows, so the model learns nothing from it."));
    }
    return feature;
  }

  absl::flat_hash_map<std::string_view, int64_t> counts;
  for (const int64_t row : rows) {
    if (!IsGap(table.Cell(column, row))) ++counts[table.Cell(column, row)];
  }
  // Codes such as 1, 2, 3+ are text. Mostly numbers, or many different ones, are not.
  const size_t filled = numbers.size() + words.size();
  const size_t numeric = numbers.size() + misspelt_numbers;
  if (10 * numeric >= 9 * filled || (2 * numeric > filled && counts.size() > 20)) {
    return NotANumber(table, column, std::ranges::min(words));
  }
  std::vector<std::pair<int64_t, std::string_view>> ranked;
  for (const auto& [category, count] : counts) ranked.emplace_back(-count, category);
  std::ranges::sort(ranked);
  if (ranked.size() > kMaxCategories) {
    notes.push_back(absl::StrCat("Column ", Quoted(feature.column), " is text with ",
                                 WithCommas(std::ssize(ranked)), " different values. The ",
                                 kMaxCategories,
                                 " most frequent are used; the rest count as gaps."));
    ranked.resize(kMaxCategories);
  }
  for (const auto& [count, category] : ranked) feature.categories.emplace_back(category);
  std::ranges::sort(feature.categories);
  return feature;
}

absl::StatusOr<Preprocessing> Preprocessing::Fit(Preprocess mode, const Dataset& dataset,
                                                 std::span<const size_t> columns, const Rows& rows,
                                                 std::vector<std::string>& notes) {
  Preprocessing fitted;
  fitted.mode_ = mode;
  for (const size_t column : columns) {
    Feature feature = {.column = dataset.table().names()[column]};
    if (mode == Preprocess::kAuto) {
      ABSL_ASSIGN_OR_RETURN(feature, FitFeature(dataset.table(), column, rows, notes));
    }
    fitted.features_.push_back(std::move(feature));
  }
  return fitted;
}

absl::StatusOr<float> Preprocessing::EncodeNumber(const Feature& feature, const Table& table,
                                                  size_t column, int64_t row) const {
  if (feature.scale == 0) return 0.0F;
  const std::string_view cell = table.Cell(column, row);
  if (const std::optional<double> number = ParseNumber(cell)) {
    const double scaled = (*number - feature.mean) / feature.scale;
    if (std::abs(scaled) <= std::numeric_limits<float>::max()) return static_cast<float>(scaled);
    return table.BadCell(column, row, "is too large for float32. Correct it.");
  }
  if (mode_ == Preprocess::kNone) {
    return table.BadCell(column, row,
                         "is not a number, which `preprocess: none` needs. Use `preprocess: auto` "
                         "to fill gaps and encode text.");
  }
  if (IsGap(cell)) return 0.0F;
  return NotANumber(table, column, row);
}

absl::StatusOr<at::Tensor> Preprocessing::Apply(const Dataset& dataset, const Rows& rows) const {
  const Table& table = dataset.table();
  const int64_t stride = width();
  at::Tensor input = at::zeros({std::ssize(rows), stride}, at::kFloat);
  int64_t offset = 0;
  for (const Feature& feature : features_) {
    ABSL_ASSIGN_OR_RETURN(const size_t column, dataset.Column(feature.column, kFeaturePlace));
    const std::vector<std::string>& categories = feature.categories;
    for (int64_t i = 0; i < std::ssize(rows); ++i) {
      float* const out = input.data_ptr<float>() + i * stride + offset;
      if (categories.empty()) {
        ABSL_ASSIGN_OR_RETURN(*out, EncodeNumber(feature, table, column, rows[i]));
        continue;
      }
      const std::string_view cell = table.Cell(column, rows[i]);
      const auto found = std::ranges::lower_bound(categories, cell, std::less<>());
      if (found != categories.end() && *found == cell) out[found - categories.begin()] = 1;
    }
    offset += feature.width();
  }
  return input;
}

absl::Status Preprocessing::CheckColumns(const Dataset& dataset) const {
  for (const Feature& feature : features_) {
    ABSL_RETURN_IF_ERROR(dataset.Column(feature.column, kFeaturePlace).status());
  }
  return absl::OkStatus();
}

int64_t Preprocessing::width() const {
  int64_t width = 0;
  for (const Feature& feature : features_) width += feature.width();
  return width;
}

std::vector<std::string> Preprocessing::columns() const {
  std::vector<std::string> columns(features_.size());
  std::ranges::transform(features_, columns.begin(), &Feature::column);
  return columns;
}

Json Preprocessing::ToJson() const {
  Json features = Json::array();
  for (const Feature& feature : features_) {
    Json& json = features.emplace_back(Json{{"column", feature.column}});
    if (feature.categories.empty()) {
      json["mean"] = feature.mean;
      json["scale"] = feature.scale;
    } else {
      json["categories"] = feature.categories;
    }
  }
  return {{"mode", mode_ == Preprocess::kAuto ? "auto" : "none"}, {"features", features}};
}

Preprocessing Preprocessing::FromJson(const Json& json) {
  Preprocessing restored;
  restored.mode_ = json.at("mode") == "auto" ? Preprocess::kAuto : Preprocess::kNone;
  for (const Json& feature : json.at("features")) {
    restored.features_.push_back({feature.at("column"),
                                  feature.value("categories", std::vector<std::string>()),
                                  feature.value("mean", 0.0), feature.value("scale", 1.0)});
  }
  return restored;
}

}  // namespace cleave
