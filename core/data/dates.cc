#include "core/data/dates.h"

#include <algorithm>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/time/time.h"

namespace cleave {
namespace {

struct DateFormat {
  std::string_view day_first;
  // Empty if it is the same as `day_first`.
  std::string_view month_first;
};

constexpr DateFormat kDateFormats[] = {
    {"%E4Y-%m-%d"},
    {"%E4Y/%m/%d"},
    {"%E4Y.%m.%d"},
    {"%E4Y-%m"},
    {"%d/%m/%E4Y", "%m/%d/%E4Y"},
    {"%d-%m-%E4Y", "%m-%d-%E4Y"},
    {"%d/%m/%y", "%m/%d/%y"},
    {"%d.%m.%E4Y"},
    {"%d.%m.%y"},
    {"%d %b %E4Y"},
    {"%d-%b-%E4Y"},
    {"%d-%b-%y"},
    {"%d%b%E4Y"},
    {"%b %d, %E4Y"},
    {"%b %d %E4Y"},
    {"%E4Y%m%d"},
};

constexpr DateFormat kTimeFormats[] = {{"%H:%M:%E*S"},    {"%H:%M:%E*S %Ez"}, {"%H:%M"},
                                       {"%H:%M %Ez"},     {"%I:%M:%S %p"},    {"%I:%M %p"},
                                       {"%H:%M:%E*S UTC"}};

std::optional<double> DaysBy(std::span<const DateFormat> formats, bool day_first,
                             std::string_view text, size_t& last) {
  for (size_t tried = 0; tried < formats.size(); ++tried) {
    const size_t next = (last + tried) % formats.size();
    const DateFormat& format = formats[next];
    absl::Time time;
    if (absl::ParseTime(
            day_first || format.month_first.empty() ? format.day_first : format.month_first, text,
            &time, nullptr)) {
      last = next;
      return absl::FDivDuration(time - absl::UnixEpoch(), absl::Hours(24));
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<double> DateParser::Days(std::string_view text) {
  if (text.size() > 48 || std::ranges::count_if(text, absl::ascii_isdigit) < 3) return std::nullopt;
  const size_t colon = text.find(':');
  // Without separators, the month and day are unambiguous only in a date of eight digits.
  if (text.size() != 8 && std::ranges::all_of(text, absl::ascii_isdigit)) return std::nullopt;
  if (colon == std::string_view::npos) return DaysBy(kDateFormats, day_first_, text, date_format_);
  const size_t gap = text.find_last_of(" T", colon);
  if (gap == std::string_view::npos) return std::nullopt;
  const auto date = DaysBy(kDateFormats, day_first_, text.substr(0, gap), date_format_);
  const auto time = DaysBy(kTimeFormats, day_first_, text.substr(gap + 1), time_format_);
  return date && time ? std::optional(*date + *time) : std::nullopt;
}

}  // namespace cleave
