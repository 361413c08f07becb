#include "core/protocol/lookups.h"

#include <array>

#include "core/base/status.h"
#include "core/base/unicode.h"
#include "core/protocol/frames.h"
#include "core/protocol/opening.h"
#include "core/protocol/scoring.h"
#include "core/protocol/wire.h"
#include "core/tensor/encoding.h"

namespace cleave {

absl::Status OpenLookups(std::string_view self, Link& link, const std::string& job_id,
                         const Member& partner) {
  v1::Invitation invitation;
  invitation.set_job_id(job_id);
  invitation.mutable_score()->set_dataset(partner.dataset);
  ABSL_RETURN_IF_ERROR(Invite(self, std::array{&link}, {&invitation, 1}));
  return AwaitNumber(link, Frame::kCutWidth, partner.cut_width, partner.cut_width).status();
}

absl::Status SendLookup(Link& partner, std::span<const std::string> keys) {
  Frame frame;
  frame.mutable_lookup()->mutable_keys()->Assign(keys.begin(), keys.end());
  return partner.Send(frame);
}

absl::StatusOr<RowCuts> AwaitFound(Link& partner, int64_t rows, int64_t width) {
  ABSL_ASSIGN_OR_RETURN(const Frame frame, Await(partner, Frame::kFound));
  const v1::Found& found = frame.found();
  if (found.outcomes_size() != rows || found.version().size() > 64 ||
      found.cuts().size() != WireBytes(WireKind::kFloat32, rows, width)) {
    return Violation(partner, "an answer of another size than the lookup");
  }
  RowCuts cuts(rows, width);
  cuts.version = Printable(found.version());
  DecodeWire(WireKind::kFloat32, found.cuts(), width, PlainValues(cuts.values));
  if (!AllFinite(cuts.values)) return Violation(partner, "a cut that is not finite");
  for (int i = 0; i < rows; ++i) {
    cuts.outcomes[i] = found.outcomes(i);
    if (cuts.outcomes[i] < v1::OUTCOME_CUT || cuts.outcomes[i] > v1::OUTCOME_OVER_RATE) {
      return Violation(partner, "an unknown outcome");
    }
    if (cuts.outcomes[i] != v1::OUTCOME_CUT) cuts.values[i].zero_();
  }
  return cuts;
}

absl::Status EndLookups(Link& partner) { return SendNumber(partner, Frame::kFinished, 0); }

absl::Status PartnerLookups(
    Link& leader, int64_t width,
    const std::function<absl::StatusOr<RowCuts>(std::vector<std::string>)>& look) {
  ABSL_RETURN_IF_ERROR(SendNumber(leader, Frame::kCutWidth, width));
  while (true) {
    ABSL_ASSIGN_OR_RETURN(Frame frame, leader.Receive());
    if (frame.has_finished()) return absl::OkStatus();
    const auto& keys = frame.lookup().keys();
    if (!frame.has_lookup() || keys.size() > kScoringBatchRows) {
      return Violation(leader, "other than a lookup of a batch of ids");
    }
    ABSL_ASSIGN_OR_RETURN(const RowCuts cuts, look({keys.begin(), keys.end()}));
    v1::Found& found = *frame.mutable_found();
    found.mutable_outcomes()->Assign(cuts.outcomes.begin(), cuts.outcomes.end());
    AppendBytes(cuts.values, *found.mutable_cuts());
    found.set_version(cuts.version);
    ABSL_RETURN_IF_ERROR(leader.Send(frame));
  }
}

}  // namespace cleave
