// Live scoring between a leader and one partner: over a link that stays open, the leader sends ids
// in the clear, and the partner answers with their cuts. No function closes its link.
#pragma once

#include <functional>

#include "core/protocol/crossing.h"
#include "core/protocol/link.h"
#include "core/protocol/live_table.h"
#include "core/protocol/part.h"

namespace cleave {

// The leader's end.
class Lookups {
 public:
  // Starts with the invitation, and returns once the partner has its part and its table at hand.
  // `link` and `part` must outlive the result.
  static absl::StatusOr<Lookups> Open(Link& link, const Part& part, size_t partner);

  // At most kScoringBatchRows keys. Each is followed by one AwaitFound.
  absl::Status Send(const v1::Lookup& lookup);
  // Under Paillier, its values are the cuts' images.
  absl::StatusOr<RowCuts> AwaitFound(int64_t rows);
  absl::Status End();

  // With masks: this partner's entry in a lookup's roster.
  const v1::MaskKey& mask_key() const { return mask_key_; }

 private:
  Lookups(Link& link, const Part& part, size_t partner)
      : link_(&link), part_(&part), partner_(partner) {}

  // Gives `cuts` their values, or their masked bytes.
  absl::Status TakeValues(std::string bytes, RowCuts& cuts);

  Link* link_;
  const Part* part_;
  size_t partner_;
  v1::MaskKey mask_key_;
  // Under Paillier.
  std::unique_ptr<CutReceiver> receiver_;
};

// Call it once AwaitInvitation has returned and the owner's grant allows it.
absl::Status PartnerLookups(
    Link& leader, const Part& part, const Notary& notary,
    const std::function<absl::StatusOr<RowCuts>(std::vector<std::string> keys)>& look);

}  // namespace cleave
