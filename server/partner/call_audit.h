// A leader's call in the audit log. Its entry is written before any data leaves, and is then kept
// up to date.
#pragma once

#include <string>

#include "core/party/audit.h"

namespace cleave {

// Ends the detail of a call in which the columns' contributions were sent.
inline constexpr std::string_view kWithReasons = "; with reasons";

// Used by one thread at a time.
class CallAudit {
 public:
  CallAudit(AuditLog log, const std::string& peer) : log_(log), entry_{.who = peer} {}

  // A call without an `action` is not recorded.
  AuditEntry& entry() { return entry_; }

  absl::Status Record() { return log_.Record(entry_); }
  // Records one of the decisions that AuditEntry lists.
  absl::Status Decide(const char* decision);
  // For bytes that only echoed what the peer sent. They do not count as sent.
  void SetEchoed(int64_t bytes) { echoed_ = bytes; }
  // Records how the call ended, and the `bytes` that it sent. A failure to do so is logged.
  void Finish(const absl::Status& outcome, int64_t bytes);

 private:
  AuditLog log_;
  AuditEntry entry_;
  int64_t echoed_ = 0;
};

}  // namespace cleave
