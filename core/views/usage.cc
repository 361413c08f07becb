#include "core/views/usage.h"

#include <algorithm>
#include <array>
#include <map>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/data/formats/csv.h"
#include "core/party/grant.h"

namespace cleave {
namespace {

constexpr struct UsageColumn {
  std::string_view name;
  std::string_view use;
  // Different people do not add up over days.
  bool distinct;
} kUsageColumns[] = {{"trained", kUseTrain, false},
                     {"trained_distinct", kUseTrain, true},
                     {"predicted", kUsePredict, false},
                     {"predicted_distinct", kUsePredict, true},
                     {"scored", kUseScore, false},
                     {"scored_distinct", kUseScore, true},
                     {"private_lookups", kUsePrivateLookups, false}};
constexpr std::array kUsageNames = {"day", "peer", "dataset", "model"};

using UsageCounts = std::array<int64_t, std::size(kUsageColumns)>;
using UsageLines = std::map<std::vector<std::string>, UsageCounts>;

template <typename Names>
UsageLines LinesBy(std::span<const DailyUsage> usage, const Names& names) {
  UsageLines lines;
  for (const DailyUsage& own : usage) {
    UsageCounts& counts = lines[names(own.key)];
    for (size_t i = 0; i < counts.size(); ++i) {
      if (kUsageColumns[i].use == own.key.use)
        counts[i] += kUsageColumns[i].distinct ? own.people : own.rows;
    }
  }
  return lines;
}

UsageLines DailyLines(std::span<const DailyUsage> usage) {
  return LinesBy(usage, [](const UsageKey& key) {
    return std::vector{key.day, key.peer, key.dataset, key.job};
  });
}

UsageLines TotalLines(std::span<const DailyUsage> usage) {
  return LinesBy(usage, [](const UsageKey& key) { return std::vector{key.peer}; });
}

std::vector<std::string> UsageHeader() {
  std::vector<std::string> names(kUsageNames.begin(), kUsageNames.end());
  for (const UsageColumn& column : kUsageColumns) names.emplace_back(column.name);
  return names;
}

}  // namespace

absl::Status CheckMonth(std::string_view month) {
  if (month.empty() || (month.size() == 7 && ParseTime(absl::StrCat(month, "-01"))))
    return absl::OkStatus();
  return Invalid("--month: expected a month such as 2031-01, but found ", Quoted(month), ".");
}

std::string UsageText(std::span<const DailyUsage> usage) {
  if (usage.empty()) return "No peer has used this party's data in that time.";
  std::vector<std::vector<std::string>> table = {UsageHeader()};
  for (std::string& name : table[0]) {
    name = absl::AsciiStrToUpper(
        name.ends_with("_distinct") ? "distinct" : absl::StrReplaceAll(name, {{"_", " "}}));
  }
  for (const auto& [names, counts] : DailyLines(usage)) {
    std::ranges::transform(counts, std::back_inserter(table.emplace_back(names)), WithCommas);
  }
  for (const auto& [peer, counts] : TotalLines(usage)) {
    table.push_back({"Total", peer[0], "", ""});
    for (size_t i = 0; i < counts.size(); ++i)
      table.back().push_back(kUsageColumns[i].distinct ? "" : WithCommas(counts[i]));
  }
  return Aligned(table);
}

Json UsageJson(std::span<const DailyUsage> usage) {
  Json json = {{"days", Json::array()}, {"totals", Json::array()}};
  for (const auto& [names, counts] : DailyLines(usage)) {
    Json& line = json["days"].emplace_back();
    for (size_t i = 0; i < names.size(); ++i) line[kUsageNames[i]] = names[i];
    for (size_t i = 0; i < counts.size(); ++i) line[kUsageColumns[i].name] = counts[i];
  }
  for (const auto& [peer, counts] : TotalLines(usage)) {
    Json& line = json["totals"].emplace_back(Json{{"peer", peer[0]}});
    for (size_t i = 0; i < counts.size(); ++i) {
      if (!kUsageColumns[i].distinct) line[kUsageColumns[i].name] = counts[i];
    }
  }
  return json;
}

std::string UsageCsv(std::span<const DailyUsage> usage) {
  std::string csv;
  AppendCsvLine(UsageHeader(), csv);
  for (const auto& [names, counts] : DailyLines(usage)) {
    std::vector<std::string> cells(names.size());
    std::ranges::transform(names, cells.begin(), SpreadsheetText);
    for (const int64_t count : counts) cells.push_back(absl::StrCat(count));
    AppendCsvLine(cells, csv);
  }
  return csv;
}

}  // namespace cleave
