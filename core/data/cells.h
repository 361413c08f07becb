// What a cell's text means.
#pragma once

#include <cmath>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

namespace cleave {

inline constexpr double kNoNumber = std::numeric_limits<double>::quiet_NaN();

// A gap, a number, or a word, which is any other text. A number whose spelling matters, such as
// 007 or one of 19 digits, has its word too.
struct Cell {
  // It may be infinite.
  double number = kNoNumber;
  std::string_view word;

  bool is_number() const { return !std::isnan(number); }
  bool is_gap() const { return !is_number() && word.empty(); }

  // The word, or else the number at its shortest. Empty for a gap.
  std::string Text() const;
};

// A number as a table holds it. One below 65,536 is rounded to float32, which halves most tables.
// A larger one, such as a time in seconds, would lose digits that matter.
inline bool IsRounded(double number) {
  return std::abs(number) < 65536 && std::abs(number) > 1e-30;
}
inline double Stored(double number) {
  return IsRounded(number) ? static_cast<float>(number) : number;
}

// Without the spaces around it, non-breaking ones included.
std::string_view Trimmed(std::string_view text);

// Empty, or one of the usual spellings of a gap, such as NA, null and ?, in any letter case.
bool IsGap(std::string_view text);

// The number that `text` is if `mark`, a point or a comma, comes before its decimals. Thousands may
// be set apart by the other of the two, by spaces or by apostrophes. "inf" is a number.
std::optional<double> ParseSpelledNumber(std::string_view text, char mark);

// Whether a word is still meant as a number: "12%", "$5", "(1,200)".
bool ResemblesNumber(std::string_view word);

}  // namespace cleave
