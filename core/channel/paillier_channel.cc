#include "core/channel/paillier_channel.h"

#include <utility>
#include <vector>

#include "core/base/status.h"
#include "core/channel/paillier_leader.h"
#include "core/channel/paillier_partner.h"
#include "core/job/plan.h"

namespace cleave {
namespace {

constexpr BatchSlot kLookupSlot = {Frame::kScoringCut, 0, kExactWire};

// The `found` frame has no values. They follow it, as a batch does in prediction.
class PaillierLookupReceiver final : public LookupReceiver {
 public:
  PaillierLookupReceiver(Link& link, const Part& part, size_t partner,
                         std::unique_ptr<CutReceiver> batches)
      : LookupReceiver(link), part_(part), index_(partner), batches_(std::move(batches)) {}

  absl::Status Take(std::string&& bytes, RowCuts& cuts) override {
    ABSL_RETURN_IF_ERROR(CheckSize(bytes, 0));
    if (cuts.outcomes.empty()) return absl::OkStatus();
    ABSL_ASSIGN_OR_RETURN(const std::vector<at::Tensor> images,
                          batches_->Gather(part_, kLookupSlot, cuts.values.size(0), {}));
    cuts.values = images[index_];
    return absl::OkStatus();
  }

 private:
  const Part& part_;
  size_t index_;
  std::unique_ptr<CutReceiver> batches_;
};

class PaillierLookupSender final : public LookupSender {
 public:
  PaillierLookupSender(const Part& part, std::unique_ptr<CutSender> batches)
      : LookupSender(batches->leader()), part_(part), batches_(std::move(batches)) {}

  absl::Status Answer(const v1::Lookup& /*lookup*/, const RowCuts& cuts) override {
    ABSL_RETURN_IF_ERROR(SendFound(cuts, ""));
    if (cuts.outcomes.empty()) return absl::OkStatus();
    return batches_->Send(part_, kLookupSlot, cuts.values, nullptr, {}).status();
  }

 private:
  const Part& part_;
  std::unique_ptr<CutSender> batches_;
};

class PaillierEnds final : public Channel {
 public:
  absl::StatusOr<std::unique_ptr<CutReceiver>> OpenReceiver(Links partners, const Part& part,
                                                            int64_t most_rows) const override {
    return OpenPaillierReceiver(partners, part, most_rows);
  }

  absl::StatusOr<std::unique_ptr<CutSender>> OpenSender(
      Link& leader, const Part& part, int64_t most_rows,
      const PeerSigner& /*signer*/) const override {
    return OpenPaillierSender(leader, part, most_rows);
  }

  absl::StatusOr<std::unique_ptr<LookupReceiver>> OpenLookupReceiver(
      Link& link, const Part& part, size_t partner) const override {
    std::vector<Link*> alone(part.top.value().members.size() - 1);
    alone[partner] = &link;
    ABSL_ASSIGN_OR_RETURN(auto batches, OpenPaillierReceiver(alone, part, kScoringBatchRows));
    return std::make_unique<PaillierLookupReceiver>(link, part, partner, std::move(batches));
  }

  absl::StatusOr<std::unique_ptr<LookupSender>> OpenLookupSender(
      Link& leader, const Part& part, const PeerSigner& /*signer*/) const override {
    ABSL_ASSIGN_OR_RETURN(auto batches, OpenPaillierSender(leader, part, kScoringBatchRows));
    return std::make_unique<PaillierLookupSender>(part, std::move(batches));
  }

  absl::Status LeadMergeWeights(Links partners, const std::optional<Part>& earlier,
                                Part& part) const override {
    return TakeShares(partners, earlier, part);
  }

  absl::Status PartnerMergeWeights(Link& leader, const std::string& self,
                                   const std::optional<Part>& earlier, const Key& key,
                                   Part& part) const override {
    return DealShares(leader, self, earlier, key, part);
  }
};

}  // namespace

const Channel& PaillierChannel() {
  static const PaillierEnds kEnds;
  return kEnds;
}

}  // namespace cleave
