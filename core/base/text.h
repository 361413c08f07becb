// Helpers for formatting messages, and strict parsing of single values.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"

namespace cleave {

// If `text` is longer than `bytes`, truncates it at a character boundary and appends "...".
std::string Shortened(std::string_view text, size_t bytes);

// A user's text in double quotes, on one line, shortened if long.
std::string Quoted(std::string_view text);

// `text` as one word of a shell command.
std::string ShellWord(std::string_view text);

// 1234567 as "1,234,567".
std::string WithCommas(int64_t number);

// "1 row", "1,200 rows". The noun must take a plain "s".
std::string Counted(int64_t count, std::string_view noun);

// "a, b, c and 4 more", with at most `most` items spelled out.
std::string Listed(std::span<const std::string> items, size_t most = 12);

// Formats rows of cells as aligned columns, without a final newline.
std::string Aligned(const std::vector<std::vector<std::string>>& lines);

// A sentence that suggests the name in `valid` nearest to `wrong`, or lists them if none is near.
std::string Suggestion(std::string_view wrong, std::span<const std::string> valid);

// A finite decimal number such as -1.5e3, with nothing around it.
std::optional<double> ParseNumber(std::string_view text);

// "2031-01-31T09:30:00Z".
std::string TimeText(absl::Time time);

// Parses TimeText's format with any offset from UTC, or a date, which means midnight UTC.
std::optional<absl::Time> ParseTime(std::string_view text);

// Parses a boolean: true/false or yes/no, in any letter case.
std::optional<bool> ParseTruth(std::string_view text);

// Checks the name of a party, a dataset or a job id; `what` says which. A valid name is safe in a
// shell command, on a terminal and as a file's name.
absl::Status CheckName(std::string_view what, std::string_view name);

}  // namespace cleave
