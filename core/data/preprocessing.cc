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

// The first and the end of the columns that hold a row's sequence: at least one step.
std::pair<size_t, size_t> RealColumns(const Table& table, std::span<const size_t> columns,
                                      int64_t row, size_t step) {
  const auto filled = [&](size_t column) { return !IsGap(table.Cell(column, row)); };
  const size_t first = std::ranges::find_if(columns, filled) - columns.begin();
  if (first == columns.size()) return {0, step};
  const size_t after =
      std::ranges::find_if(columns.rbegin(), columns.rend(), filled) - columns.rbegin();
  return {first / step * step, columns.size() - after / step * step};
}

}  // namespace

Spec InputForm::SpecFor(int64_t width) const {
  Spec spec = {shape.empty() ? Shape{width} : shape};
  spec.shape.insert(spec.shape.begin(), kBatch);
  return spec;
}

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

bool Preprocessing::IsText(const Dataset& dataset, size_t column) {
  std::vector<std::string> notes;
  const absl::StatusOr<Feature> feature =
      FitFeature(dataset.table(), column, dataset.rows_by_id(), notes);
  return feature.ok() && !feature->categories.empty();
}

absl::Status Preprocessing::FitShaped(const Table& table, std::span<const size_t> columns,
                                      const Rows& rows) {
  const auto step = static_cast<size_t>(KnownElements(form_.shape));
  for (size_t first = 0; first < step; ++first) {
    std::vector<double> numbers;
    for (size_t i = first; i < columns.size(); i += step) {
      for (const int64_t row : rows) {
        const std::string_view cell = table.Cell(columns[i], row);
        if (IsGap(cell)) continue;
        const double number = ParseNumber(cell).value_or(std::numeric_limits<double>::infinity());
        if (std::abs(number) > std::numeric_limits<float>::max())
          return NotANumber(table, columns[i], row);
        numbers.push_back(number);
      }
    }
    const std::pair<double, double> fitted = MeanAndDeviation(numbers);
    for (size_t i = first; i < columns.size(); i += step) {
      std::tie(features_[i].mean, features_[i].scale) = fitted;
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Preprocessing> Preprocessing::Fit(const InputForm& form, const Dataset& dataset,
                                                 std::span<const size_t> columns, const Rows& rows,
                                                 std::vector<std::string>& notes) {
  Preprocessing fitted;
  fitted.form_ = form;
  for (const size_t column : columns) {
    Feature feature = {.column = dataset.table().names()[column]};
    if (form.mode == Preprocess::kAuto && form.shape.empty()) {
      ABSL_ASSIGN_OR_RETURN(feature, FitFeature(dataset.table(), column, rows, notes));
    }
    fitted.features_.push_back(std::move(feature));
  }
  if (form.mode == Preprocess::kAuto && !form.shape.empty()) {
    ABSL_RETURN_IF_ERROR(fitted.FitShaped(dataset.table(), columns, rows));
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
  if (form_.mode == Preprocess::kNone) {
    return table.BadCell(column, row,
                         "is not a number, which `preprocess: none` needs. Use `preprocess: auto` "
                         "to fill gaps and encode text.");
  }
  if (IsGap(cell)) return 0.0F;
  return NotANumber(table, column, row);
}

absl::Status Preprocessing::EncodeCell(const Feature& feature, const Table& table, size_t column,
                                       int64_t row, float* out) const {
  const std::vector<std::string>& categories = feature.categories;
  if (categories.empty()) {
    ABSL_ASSIGN_OR_RETURN(*out, EncodeNumber(feature, table, column, row));
    return absl::OkStatus();
  }
  const std::string_view cell = table.Cell(column, row);
  const auto found = std::ranges::lower_bound(categories, cell, std::less<>());
  if (found != categories.end() && *found == cell) out[found - categories.begin()] = 1;
  return absl::OkStatus();
}

absl::StatusOr<Value> Preprocessing::Apply(const Dataset& dataset, const Rows& rows) const {
  const Table& table = dataset.table();
  std::vector<size_t> columns;
  for (const Feature& feature : features_) {
    ABSL_ASSIGN_OR_RETURN(columns.emplace_back(), dataset.Column(feature.column, kFeaturePlace));
  }
  const int64_t stride = width();
  const auto step = static_cast<int64_t>(KnownElements(form_.shape));
  const at::Tensor input = at::zeros({std::ssize(rows), stride}, at::kFloat);
  Shape lengths;
  for (int64_t i = 0; i < std::ssize(rows); ++i) {
    std::pair<size_t, size_t> real = {0, columns.size()};
    if (form_.sequence()) {
      real = RealColumns(table, columns, rows[i], step);
      lengths.push_back(static_cast<int64_t>(real.second - real.first) / step);
    }
    float* out = input.data_ptr<float>() + i * stride;
    for (size_t j = real.first; j < real.second; out += features_[j++].width()) {
      ABSL_RETURN_IF_ERROR(EncodeCell(features_[j], table, columns[j], rows[i], out));
    }
  }
  Shape shape = WithSteps(form_.SpecFor(stride), stride / step).shape;
  shape[0] = std::ssize(rows);
  return Value{input.view(shape), form_.sequence() ? IndexTensor(lengths) : at::Tensor()};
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
  return {{"mode", form_.mode == Preprocess::kAuto ? "auto" : "none"},
          {"shape", form_.shape},
          {"features", features}};
}

Preprocessing Preprocessing::FromJson(const Json& json) {
  Preprocessing restored;
  restored.form_ = {json.at("mode") == "auto" ? Preprocess::kAuto : Preprocess::kNone,
                    json.at("shape")};
  for (const Json& feature : json.at("features")) {
    restored.features_.push_back({feature.at("column"),
                                  feature.value("categories", std::vector<std::string>()),
                                  feature.value("mean", 0.0), feature.value("scale", 1.0)});
  }
  return restored;
}

}  // namespace cleave
