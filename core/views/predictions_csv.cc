#include "core/views/predictions_csv.h"

#include <array>
#include <charconv>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

#include "core/data/formats/csv.h"
#include "core/views/scores.h"

namespace cleave {
namespace {

// The shortest text that reads back as the same number.
template <typename Number>
std::string FloatText(Number value) {
  std::array<char, 32> text;
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr};
}

// "train" for SPLIT_TRAIN, and nothing for the value that is unspecified.
std::string CellOf(const std::string& enum_name) {
  const std::string word = absl::AsciiStrToLower(enum_name.substr(enum_name.rfind('_') + 1));
  return word == "unspecified" ? "" : word;
}

}  // namespace

std::string PredictionsCsv(const v1::PredictResponse& predictions, PredictionsFormat format) {
  const auto text = [&](const std::string& cell) {
    return format.for_spreadsheet ? SpreadsheetText(cell) : cell;
  };
  std::vector<std::string> cells = {"id", "status"};
  if (format.with_split) cells.emplace_back("split");
  cells.emplace_back("prediction");
  cells.insert(cells.end(), predictions.score_names().begin(), predictions.score_names().end());
  for (int i = 1; i <= format.reasons; ++i) {
    cells.insert(cells.end(), {absl::StrCat("reason_", i), absl::StrCat("reason_", i, "_effect")});
  }
  const size_t width = cells.size();
  std::string csv;
  AppendCsvLine(cells, csv);

  for (const v1::Prediction& row : predictions.rows()) {
    cells = {text(row.id()), StatusName(row.status())};
    if (format.with_split) cells.push_back(CellOf(v1::Split_Name(row.split())));
    cells.push_back(row.has_value() ? FloatText(row.value()) : text(row.label()));
    for (const float score : row.scores()) cells.push_back(FloatText(score));
    for (const v1::Reason& reason : row.explanation().reasons()) {
      cells.insert(cells.end(), {text(reason.name()), FloatText(reason.effect())});
    }
    cells.resize(width);
    AppendCsvLine(cells, csv);
  }
  return csv;
}

}  // namespace cleave
