// The head of the audit log's hash chain, signed, to be kept where this party cannot change it.
#pragma once

#include <optional>
#include <string>

#include "core/base/document.h"
#include "core/party/folder.h"
#include "core/party/ledgers/audit_chain.h"

namespace cleave {

// Signs the head with the party's key, once the chain verifies. DATA_LOSS: it does not.
absl::StatusOr<Json> SignAuditHead(const PartyFolder& party);

struct AuditVerification {
  ChainHead head;
  int64_t entries = 0;
  // With a signed head: when it was signed, and the fingerprint of the certificate.
  std::string signed_at;
  std::string signed_by;
};

// Verifies the chain, and that it leads through `signed_head`, which SignAuditHead gave earlier.
// DATA_LOSS: it does not. INVALID_ARGUMENT: that is no such head.
absl::StatusOr<AuditVerification> VerifyAudit(
    const PartyFolder& party, const std::optional<Json>& signed_head = std::nullopt);

std::string VerificationText(const AuditVerification& verification);
Json VerificationJson(const AuditVerification& verification);

}  // namespace cleave
