// One end of an ordered conversation between two parties. Used by one thread at a time.
// Frames arrive once and in order, or the link fails; after that, every call fails.
#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "cleave/v1/peer.pb.h"
#include "core/base/cause.h"
#include "core/link/features.h"

namespace cleave {

using v1::Frame;

struct Traffic {
  int64_t sent = 0;
  int64_t received = 0;
  // Seconds for which Send and Receive waited.
  double waited = 0;
};

class Link {
 public:
  virtual ~Link() = default;

  // Queues `frame`. OK does not mean that the peer has it. Fails as Receive does.
  virtual absl::Status Send(const Frame& frame) = 0;

  // Waits for the next frame, whose contents are untrusted. DEADLINE_EXCEEDED: the peer fell
  // silent. UNAVAILABLE: the peer is gone. If the peer closed the link, the status gives its
  // reason.
  virtual absl::StatusOr<Frame> Receive() = 0;

  // Ends the conversation, and tells the peer why, after the frames that are queued. It waits
  // briefly for the peer to end its side. This is the one call that works after Cancel.
  // Returns whether the peer has ended its side for good, and does not expect the job to resume.
  virtual bool Close(const v1::Farewell& farewell) = 0;

  // Fails the link with CANCELLED. The one call that is safe from any thread.
  virtual void Cancel() = 0;

  // The name under which the peer's certificate is pinned.
  virtual const std::string& peer() const = 0;

  // The byte counts cover the frames that Send accepted and Receive returned.
  virtual Traffic traffic() const = 0;

  // Whether the peer named `feature` in the handshake, which calls AddPeerFeature for each.
  bool PeerHas(const ProtocolFeature& feature) const {
    return peer_features_.contains(feature.name);
  }
  void AddPeerFeature(const ProtocolFeature& feature) { peer_features_.emplace(feature.name); }

 private:
  std::set<std::string, std::less<>> peer_features_;
};

// A leader's links, in the order of the job's partners.
using Links = std::span<Link* const>;

// `partners` without its nulls. A null stands for a partner that a model is trained without.
std::vector<Link*> Present(Links partners);

// The farewell that tells peers how the work ended here. It omits `outcome`'s own message, which
// may hold paths and data. It uses only the message attached for peers, and the name of the party
// at fault.
v1::Farewell FarewellFor(const absl::Status& outcome);

// Closes `link` with FarewellFor(outcome), adding the cause if the peer supports failure-causes.
// Returns what Link::Close returns.
bool CloseLink(Link& link, const absl::Status& outcome);

// Converts `peer`'s farewell to an error that blames `peer`. Its cause says what happened to the
// job there: kInterrupted, kPausedAtPeer, kCancelled or kEndedAtPeer.
absl::Status FarewellError(const std::string& peer, const v1::Farewell& farewell);

// For a status from FarewellError, the cause that the peer gave, if any. Otherwise CauseOf(status).
Cause RootCause(const absl::Status& status);

// Whether `status` is an interruption: a party or the connection to it is gone, and may come back.
bool IsBreak(const absl::Status& status);

// The status with which work ends when its owner cancels it.
absl::Status Stopped();

}  // namespace cleave
