#include "core/owner/audit_head.h"

#include "absl/strings/escaping.h"
#include "absl/time/clock.h"

#include "core/base/fields.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/base/unicode.h"

namespace cleave {
namespace {

std::string SignedHeadText(std::string_view party, const ChainHead& head, std::string_view time) {
  return absl::StrCat("cleave audit head\n", party, "\n", head.links, "\n", head.hash, "\n", time,
                      "\n");
}

}  // namespace

absl::StatusOr<Json> SignAuditHead(const PartyFolder& party) {
  ABSL_RETURN_IF_ERROR(party.database().Transact(
      [](Database& transaction) { return AuditChain(transaction).LinkUnchained(); }));
  ABSL_ASSIGN_OR_RETURN(const ChainHead head, AuditChain(party.database()).Verify());
  const std::string time = TimeText(absl::Now());
  ABSL_ASSIGN_OR_RETURN(const std::string signature,
                        Sign(party.identity(), SignedHeadText(party.name(), head, time)));
  return Json{{"party", party.name()},
              {"links", head.links},
              {"hash", head.hash},
              {"time", time},
              {"certificate", party.identity().certificate},
              {"signature", absl::Base64Escape(signature)}};
}

absl::StatusOr<AuditVerification> VerifyAudit(const PartyFolder& party,
                                              const std::optional<Json>& signed_head) {
  AuditVerification verification;
  ChainHead earlier;
  if (signed_head) {
    Fields fields(*signed_head, "");
    const std::string signer = fields.Text("party");
    earlier = {fields.Int("links", {.min = 0}), fields.Text("hash")};
    verification.signed_at = fields.Text("time");
    const std::string certificate = fields.Text("certificate");
    std::string signature;
    const bool decoded = absl::Base64Unescape(fields.Text("signature"), &signature);
    if (!fields.Finish().ok()) return Invalid("--against: give a file that `audit --head` wrote.");
    if (!decoded ||
        !Signed(certificate, SignedHeadText(signer, earlier, verification.signed_at), signature))
      return absl::DataLossError(
          "the head's signature is wrong. It has been changed since it was signed.");
    ABSL_ASSIGN_OR_RETURN(verification.signed_by, Fingerprint(certificate));
  }
  ABSL_ASSIGN_OR_RETURN(verification.head, AuditChain(party.database()).Verify(earlier));
  ABSL_ASSIGN_OR_RETURN(verification.entries,
                        party.database().Number("SELECT count(*) FROM audit"));
  return verification;
}

std::string VerificationText(const AuditVerification& verification) {
  return absl::StrCat("The audit log agrees with its hash chain. Entries: ",
                      WithCommas(verification.entries), ".\n",
                      verification.signed_by.empty()
                          ? "Someone who can write to this folder could have rewritten both. To "
                            "rule that out, keep "
                            "the output of `audit --head` elsewhere, and verify against it."
                          : absl::StrCat("The chain leads through the head that was signed at ",
                                         Printable(verification.signed_at),
                                         ", with the certificate ", verification.signed_by, "."));
}

Json VerificationJson(const AuditVerification& verification) {
  Json json = {{"verified", true},
               {"entries", verification.entries},
               {"links", verification.head.links},
               {"hash", verification.head.hash}};
  if (!verification.signed_by.empty())
    json["head"] = {{"time", verification.signed_at}, {"fingerprint", verification.signed_by}};
  return json;
}

}  // namespace cleave
