// Formats the audit log as text and JSON.
#pragma once

#include <span>
#include <string>

#include "core/base/document.h"
#include "core/party/audit.h"

namespace cleave {

std::string AuditText(std::span<const AuditEntry> entries);
Json AuditJson(std::span<const AuditEntry> entries);

}  // namespace cleave
