// How activations and gradients travel between parties: in the clear, masked, or under Paillier.
// ChannelFor is the only place that picks a protocol by `merge.encryption`.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "core/channel/cut_channel.h"
#include "core/channel/lookup_channel.h"
#include "core/session/peer_signer.h"

namespace cleave {

// A stateless factory. Each Open method exchanges any keys with the other side, and returns this
// side's end of the channel.
class Channel {
 public:
  virtual ~Channel() = default;

  // For training, validation and prediction. No batch will have more than `most_rows`.
  virtual absl::StatusOr<std::unique_ptr<CutReceiver>> OpenReceiver(Links partners,
                                                                    const Part& part,
                                                                    int64_t most_rows) const = 0;
  virtual absl::StatusOr<std::unique_ptr<CutSender>> OpenSender(Link& leader, const Part& part,
                                                                int64_t most_rows,
                                                                const PeerSigner& signer) const = 0;

  // For live scoring. `link` is to the partner with the index `partner`. `part` must outlive the
  // result.
  virtual absl::StatusOr<std::unique_ptr<LookupReceiver>> OpenLookupReceiver(
      Link& link, const Part& part, size_t partner) const = 0;
  virtual absl::StatusOr<std::unique_ptr<LookupSender>> OpenLookupSender(
      Link& leader, const Part& part, const PeerSigner& signer) const = 0;

  // Before the first step, for a cipher that splits the merge's weights in secret shares: gives
  // `part` its shares. They come from the `earlier` part of a warm start, or from a partner's
  // secret `key`.
  virtual absl::Status LeadMergeWeights(Links /*partners*/, const std::optional<Part>& /*earlier*/,
                                        Part& /*part*/) const {
    return absl::OkStatus();
  }
  virtual absl::Status PartnerMergeWeights(Link& /*leader*/, const std::string& /*self*/,
                                           const std::optional<Part>& /*earlier*/,
                                           const Key& /*key*/, Part& /*part*/) const {
    return absl::OkStatus();
  }
};

const Channel& ChannelFor(const Encryption& encryption);

}  // namespace cleave
