// Formats usage as text, JSON and CSV, with a line for each day, peer, dataset and model.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "core/base/document.h"
#include "core/party/ledgers/usage_ledger.h"

namespace cleave {

// INVALID_ARGUMENT: it is neither empty nor a month such as 2031-01. An error starts with --month.
absl::Status CheckMonth(std::string_view month);

// `usage` is as UsageLedger::List gives it. The text and the JSON end with each peer's totals.
std::string UsageText(std::span<const DailyUsage> usage);
Json UsageJson(std::span<const DailyUsage> usage);
// Safe to open in a spreadsheet.
std::string UsageCsv(std::span<const DailyUsage> usage);

}  // namespace cleave
