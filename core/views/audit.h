// Formats the audit log as text, JSON and CSV.
#pragma once

#include <span>
#include <string>

#include "core/base/document.h"
#include "core/party/audit.h"

namespace cleave {

std::string AuditText(std::span<const AuditEntry> entries);
Json AuditJson(std::span<const AuditEntry> entries);
// Safe to open in a spreadsheet. `header` is false for a page after the first.
std::string AuditCsv(std::span<const AuditEntry> entries, bool header = true);

// Fills in a query's `since` and `until` from a date or a time each, or from nothing. A date as
// `until` includes that whole day. An error starts with --since or --until.
absl::Status ReadAuditPeriod(std::string_view since, std::string_view until, AuditQuery& query);

}  // namespace cleave
