#include "core/channel/masked_channel.h"

#include <utility>

#include "core/base/status.h"
#include "core/channel/masked_sum.h"
#include "core/link/frames.h"

namespace cleave {
namespace {

// Keeps the masked bytes, which mean nothing until SumOfMasked has every partner's.
class MaskedLookupReceiver final : public LookupReceiver {
 public:
  MaskedLookupReceiver(Link& partner, v1::MaskKey key)
      : LookupReceiver(partner), key_(std::move(key)) {}

  absl::Status Take(std::string&& bytes, RowCuts& cuts) override {
    ABSL_RETURN_IF_ERROR(CheckSize(bytes, kMaskedValueBytes * cuts.values.numel()));
    cuts.masked = std::move(bytes);
    return absl::OkStatus();
  }

  const v1::MaskKey& mask_key() const override { return key_; }

 private:
  v1::MaskKey key_;
};

class MaskedLookupSender final : public LookupSender {
 public:
  MaskedLookupSender(Link& leader, Masker masker, int64_t partners)
      : LookupSender(leader), masker_(std::move(masker)), partners_(partners) {}

  // For a row that this partner lacks, or if another partner is away, it sends random bytes.
  // Masked zeros would show the leader the sum of the remaining partners' activations.
  absl::Status Answer(const v1::Lookup& lookup, const RowCuts& cuts) override {
    if (lookup.number() <= number_) return Violation(leader(), "a lookup's number again");
    number_ = lookup.number();
    const size_t row_bytes = kMaskedValueBytes * cuts.values.size(1);
    std::string bytes(row_bytes * cuts.outcomes.size(), '\0');
    const bool complete = lookup.roster().keys_size() >= partners_;
    if (complete) {
      ABSL_RETURN_IF_ERROR(masker_.Agree(lookup.roster()));
      // Masks cancel only if every partner was asked about the same ids.
      v1::Lookup asked = lookup;
      asked.clear_roster();
      asked.DiscardUnknownFields();
      ABSL_ASSIGN_OR_RETURN(bytes, masker_.Masked(cuts.values, asked.SerializeAsString()));
    }
    const Key junk = Key::Fresh();
    for (size_t row = 0; row < cuts.outcomes.size(); ++row) {
      if (complete && cuts.outcomes[row] == v1::OUTCOME_CUT) continue;
      junk.Fill(std::as_writable_bytes(std::span(bytes).subspan(row * row_bytes, row_bytes)), row);
    }
    return SendFound(cuts, std::move(bytes));
  }

 private:
  Masker masker_;
  int64_t partners_;
  int64_t number_ = 0;
};

class MaskedEnds final : public Channel {
 public:
  absl::StatusOr<std::unique_ptr<CutReceiver>> OpenReceiver(Links partners, const Part& /*part*/,
                                                            int64_t /*most_rows*/) const override {
    // The leader-only model of `compare` has no partners, so there is nothing to unmask.
    if (Present(partners).empty()) return std::make_unique<CutReceiver>(partners);
    return OpenMaskedReceiver(partners);
  }

  absl::StatusOr<std::unique_ptr<CutSender>> OpenSender(Link& leader, const Part& part,
                                                        int64_t /*most_rows*/,
                                                        const PeerSigner& signer) const override {
    return OpenMaskedSender(leader, part, signer);
  }

  absl::StatusOr<std::unique_ptr<LookupReceiver>> OpenLookupReceiver(
      Link& link, const Part& /*part*/, size_t /*partner*/) const override {
    ABSL_ASSIGN_OR_RETURN(v1::MaskKey key, AwaitMaskKey(link));
    return std::make_unique<MaskedLookupReceiver>(link, std::move(key));
  }

  absl::StatusOr<std::unique_ptr<LookupSender>> OpenLookupSender(
      Link& leader, const Part& part, const PeerSigner& signer) const override {
    ABSL_ASSIGN_OR_RETURN(Masker masker, Masker::Begin(leader, part, signer));
    return std::make_unique<MaskedLookupSender>(leader, std::move(masker),
                                                std::ssize(part.encryption.partners));
  }
};

}  // namespace

const Channel& MaskedChannel() {
  static const MaskedEnds kEnds;
  return kEnds;
}

}  // namespace cleave
