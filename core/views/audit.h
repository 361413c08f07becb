// The audit log, for people and for programs.
#pragma once

#include <span>
#include <string>

#include "core/base/document.h"
#include "core/party/audit.h"

namespace cleave {

std::string AuditText(std::span<const AuditEntry> entries);
Json AuditJson(std::span<const AuditEntry> entries);

}  // namespace cleave
