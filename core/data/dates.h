// Parses dates in common export formats: 2031-01-31, 31/01/2031, 31.01.31, 31-Jan-2031 or Jan 31,
// 2031, each optionally with a time of day, which is in UTC unless it gives an offset.
#pragma once

#include <optional>
#include <string_view>

namespace cleave {

// Used by one thread at a time.
class DateParser {
 public:
  // `day_first` decides how to read 01/02/2031 and 01-02-2031. In 01.02.2031, the day is always
  // first.
  explicit DateParser(bool day_first) : day_first_(day_first) {}

  // The days since the start of 1970, with the time as a fraction.
  std::optional<double> Days(std::string_view text);

 private:
  bool day_first_;
  // The formats that matched last, which are tried first.
  size_t date_format_ = 0;
  size_t time_format_ = 0;
};

}  // namespace cleave
