#include "core/protocol/lookups.h"

#include <array>

#include "core/base/status.h"
#include "core/base/unicode.h"
#include "core/protocol/frames.h"
#include "core/protocol/masked_sum.h"
#include "core/protocol/opening.h"
#include "core/protocol/scoring.h"
#include "core/protocol/wire.h"
#include "core/tensor/encoding.h"

namespace cleave {
namespace {

constexpr BatchSlot kLiveSlot = {Frame::kScoringCut, 0, kExactWire};

// A partner's end.
class Answerer {
 public:
  Answerer(Link& leader, const Part& part) : leader_(leader), part_(part) {}

  absl::Status Open(const Notary& notary) {
    ABSL_RETURN_IF_ERROR(SendNumber(leader_, Frame::kCutWidth, part_.bottom.value().width()));
    if (part_.encryption.cipher == Cipher::kMasks) {
      ABSL_ASSIGN_OR_RETURN(masker_, Masker::Begin(leader_, part_, notary));
    } else if (part_.encryption.cipher == Cipher::kPaillier) {
      ABSL_ASSIGN_OR_RETURN(sender_, OpenSender(leader_, part_, kScoringBatchRows, notary));
    }
    return absl::OkStatus();
  }

  absl::Status Answer(const v1::Lookup& lookup, const RowCuts& cuts) {
    Frame frame;
    v1::Found& found = *frame.mutable_found();
    found.mutable_outcomes()->Assign(cuts.outcomes.begin(), cuts.outcomes.end());
    found.set_version(cuts.version);
    if (masker_) {
      ABSL_ASSIGN_OR_RETURN(*found.mutable_cuts(), Masked(*masker_, lookup, cuts));
    } else if (!sender_) {
      AppendBytes(cuts.values, *found.mutable_cuts());
    }
    ABSL_RETURN_IF_ERROR(leader_.Send(frame));
    if (!sender_ || cuts.outcomes.empty()) return absl::OkStatus();
    return sender_->Send(part_, kLiveSlot, cuts.values, nullptr, {}).status();
  }

 private:
  // Where this partner or another has no cut to give, it sends random bytes. Masked zeros would
  // show the leader the sum of the remaining cuts.
  absl::StatusOr<std::string> Masked(Masker& masker, const v1::Lookup& lookup,
                                     const RowCuts& cuts) {
    if (lookup.number() <= number_) return Violation(leader_, "a lookup's number again");
    number_ = lookup.number();
    const size_t row_bytes = kMaskedValueBytes * cuts.values.size(1);
    std::string bytes(row_bytes * cuts.outcomes.size(), '\0');
    const bool complete = lookup.roster().keys_size() >= std::ssize(part_.encryption.partners);
    if (complete) {
      ABSL_RETURN_IF_ERROR(masker.Agree(lookup.roster()));
      // Masks cancel only if every partner was asked about the same ids.
      v1::Lookup asked = lookup;
      asked.clear_roster();
      asked.DiscardUnknownFields();
      ABSL_ASSIGN_OR_RETURN(bytes, masker.Masked(cuts.values, asked.SerializeAsString()));
    }
    const Key junk = Key::Fresh();
    for (size_t row = 0; row < cuts.outcomes.size(); ++row) {
      if (complete && cuts.outcomes[row] == v1::OUTCOME_CUT) continue;
      junk.Fill(std::as_writable_bytes(std::span(bytes).subspan(row * row_bytes, row_bytes)), row);
    }
    return bytes;
  }

  Link& leader_;
  const Part& part_;
  std::optional<Masker> masker_;
  int64_t number_ = 0;
  std::unique_ptr<CutSender> sender_;
};

}  // namespace

absl::StatusOr<Lookups> Lookups::Open(Link& link, const Part& part, size_t partner) {
  const Top& top = part.top.value();
  const Member& member = top.Partner(partner);
  v1::Invitation invitation;
  invitation.set_job_id(part.job_id);
  invitation.mutable_score()->set_dataset(member.dataset);
  ABSL_RETURN_IF_ERROR(Invite(top.members[top.leader].name, std::array{&link}, {&invitation, 1}));
  ABSL_RETURN_IF_ERROR(
      AwaitNumber(link, Frame::kCutWidth, member.cut_width, member.cut_width).status());
  Lookups lookups(link, part, partner);
  if (part.encryption.cipher == Cipher::kMasks) {
    ABSL_ASSIGN_OR_RETURN(lookups.mask_key_, AwaitMaskKey(link));
  } else if (part.encryption.cipher == Cipher::kPaillier) {
    std::vector<Link*> alone(top.members.size() - 1);
    alone[partner] = &link;
    ABSL_ASSIGN_OR_RETURN(lookups.receiver_, OpenReceiver(alone, part, kScoringBatchRows));
  }
  return lookups;
}

absl::Status Lookups::Send(const v1::Lookup& lookup) {
  Frame frame;
  *frame.mutable_lookup() = lookup;
  return link_->Send(frame);
}

absl::Status Lookups::TakeValues(std::string bytes, RowCuts& cuts) {
  const Cipher cipher = part_->encryption.cipher;
  const size_t value_bytes = cipher == Cipher::kMasks ? kMaskedValueBytes : sizeof(float);
  if (bytes.size() != (receiver_ ? 0 : value_bytes * cuts.values.numel())) {
    return Violation(*link_, "an answer of another size than the lookup");
  }
  if (cipher == Cipher::kMasks) {
    cuts.masked = std::move(bytes);
  } else if (cipher == Cipher::kNone) {
    DecodeWire(WireKind::kFloat32, bytes, cuts.values.size(1), PlainValues(cuts.values));
    if (!AllFinite(cuts.values)) return Violation(*link_, "a cut that is not finite");
  } else if (!cuts.outcomes.empty()) {
    ABSL_ASSIGN_OR_RETURN(const std::vector<at::Tensor> images,
                          receiver_->Gather(*part_, kLiveSlot, cuts.values.size(0), {}));
    cuts.values = images[partner_];
  }
  return absl::OkStatus();
}

absl::StatusOr<RowCuts> Lookups::AwaitFound(int64_t rows) {
  ABSL_ASSIGN_OR_RETURN(Frame frame, Await(*link_, Frame::kFound));
  v1::Found& found = *frame.mutable_found();
  if (found.outcomes_size() != rows || found.version().size() > 64) {
    return Violation(*link_, "an answer of another size than the lookup");
  }
  RowCuts cuts(rows, part_->ArrivingWidth(part_->top.value().Partner(partner_)));
  cuts.version = Printable(found.version());
  ABSL_RETURN_IF_ERROR(TakeValues(std::move(*found.mutable_cuts()), cuts));
  for (int i = 0; i < rows; ++i) {
    cuts.outcomes[i] = found.outcomes(i);
    if (cuts.outcomes[i] < v1::OUTCOME_CUT || cuts.outcomes[i] > v1::OUTCOME_OVER_RATE) {
      return Violation(*link_, "an unknown outcome");
    }
    if (cuts.outcomes[i] != v1::OUTCOME_CUT) cuts.values[i].zero_();
  }
  return cuts;
}

absl::Status Lookups::End() { return SendNumber(*link_, Frame::kFinished, 0); }

absl::Status PartnerLookups(
    Link& leader, const Part& part, const Notary& notary,
    const std::function<absl::StatusOr<RowCuts>(std::vector<std::string>)>& look) {
  Answerer answerer(leader, part);
  ABSL_RETURN_IF_ERROR(answerer.Open(notary));
  while (true) {
    ABSL_ASSIGN_OR_RETURN(const Frame frame, leader.Receive());
    if (frame.has_finished()) return absl::OkStatus();
    const auto& keys = frame.lookup().keys();
    if (!frame.has_lookup() || keys.size() > kScoringBatchRows) {
      return Violation(leader, "other than a lookup of a batch of ids");
    }
    ABSL_ASSIGN_OR_RETURN(const RowCuts cuts, look({keys.begin(), keys.end()}));
    ABSL_RETURN_IF_ERROR(answerer.Answer(frame.lookup(), cuts));
  }
}

}  // namespace cleave
