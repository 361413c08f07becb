#include "core/base/text.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"

#include "core/base/status.h"
#include "core/base/unicode.h"

namespace cleave {
namespace {

constexpr size_t kLongestShown = 80;

size_t EditDistance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= to.size(); ++j) {
      const size_t replaced = diagonal + (letter == to[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string Shortened(std::string_view text, size_t bytes) {
  if (text.size() <= bytes) return std::string(text);
  while (bytes > 0 && (text[bytes] & 0xC0) == 0x80) --bytes;
  return absl::StrCat(text.substr(0, bytes), "...");
}

std::string Quoted(std::string_view text) {
  const std::string shown = Printable(Shortened(text, kLongestShown));
  return absl::StrCat("\"", absl::StrReplaceAll(shown, {{"\n", "\\n"}}), "\"");
}

std::string ShellWord(std::string_view text) {
  if (!text.empty() && IsAlphanumeric(text, "_-.,/:=@+")) return std::string(text);
  return absl::StrCat("'", absl::StrReplaceAll(text, {{"'", "'\\''"}}), "'");
}

std::string WithCommas(int64_t number) {
  std::string text = absl::StrCat(number);
  const size_t sign = number < 0 ? 1 : 0;
  for (size_t end = text.size(); end > sign + 3; end -= 3) text.insert(end - 3, ",");
  return text;
}

std::string Counted(int64_t count, std::string_view noun) {
  return absl::StrCat(WithCommas(count), " ", noun, count == 1 ? "" : "s");
}

std::string Listed(std::span<const std::string> items, size_t most) {
  if (items.size() <= most) return absl::StrJoin(items, ", ");
  return absl::StrCat(absl::StrJoin(items.first(most), ", "), " and ", items.size() - most,
                      " more");
}

std::string Aligned(const std::vector<std::vector<std::string>>& lines) {
  const auto letters = [](const std::string& cell) -> size_t {
    return std::ranges::count_if(cell, [](char byte) { return (byte & 0xC0) != 0x80; });
  };
  std::vector<size_t> widths;
  for (const std::vector<std::string>& line : lines) {
    widths.resize(std::max(widths.size(), line.size()));
    for (size_t i = 0; i < line.size(); ++i) widths[i] = std::max(widths[i], letters(line[i]));
  }
  return absl::StrJoin(lines, "\n", [&](std::string* out, const std::vector<std::string>& line) {
    std::string text;
    for (size_t i = 0; i < line.size(); ++i) {
      absl::StrAppend(&text, line[i], std::string(widths[i] - letters(line[i]) + 2, ' '));
    }
    *out += absl::StripTrailingAsciiWhitespace(text);
  });
}

std::string Suggestion(std::string_view wrong, std::span<const std::string> valid) {
  if (valid.empty()) return "There are none.";
  const std::string lower = absl::AsciiStrToLower(wrong.substr(0, kLongestShown));
  const auto distance = [&](const std::string& name) {
    return EditDistance(lower, absl::AsciiStrToLower(name.substr(0, kLongestShown)));
  };
  const std::string& nearest = *std::ranges::min_element(valid, {}, distance);
  if (distance(nearest) <= std::max<size_t>(2, nearest.size() / 3)) {
    return absl::StrCat("Did you mean ", Quoted(nearest), "?");
  }
  return absl::StrCat("The nearest is ", Quoted(nearest),
                      ". Choose from: ", Printable(Listed(valid, 30)), ".");
}

std::optional<double> ParseNumber(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const char* const end = std::to_address(text.end());
  const auto [stop, error] = std::from_chars(std::to_address(text.begin()), end, value);
  if (error != std::errc() || stop != end || !std::isfinite(value)) return std::nullopt;
  return value;
}

std::string TimeText(absl::Time time) {
  return absl::FormatTime("%E4Y-%m-%dT%H:%M:%SZ", time, absl::UTCTimeZone());
}

std::optional<absl::Time> ParseTime(std::string_view text) {
  for (const char* format : {"%E4Y-%m-%d", "%E4Y-%m-%d%ET%H:%M:%E*S%Ez"}) {
    if (absl::Time time; absl::ParseTime(format, text, &time, nullptr)) return time;
  }
  return std::nullopt;
}

std::optional<bool> ParseTruth(std::string_view text) {
  if (absl::EqualsIgnoreCase(text, "true") || absl::EqualsIgnoreCase(text, "yes")) return true;
  if (absl::EqualsIgnoreCase(text, "false") || absl::EqualsIgnoreCase(text, "no")) return false;
  return std::nullopt;
}

absl::Status CheckName(std::string_view what, std::string_view name) {
  if (!name.empty() && name.size() <= 64 && name[0] != '.' && name[0] != '-' &&
      IsAlphanumeric(name, "_-.")) {
    return absl::OkStatus();
  }
  return Invalid(Quoted(name), " cannot be a ", what,
                 ". Use letters, digits, \"_\", \"-\" and \".\", at most 64 bytes, and start with "
                 "a letter or a digit.");
}

}  // namespace cleave
