// The links that partners without a port have opened to this leader, and that wait to be used. Such
// a partner calls Exchange with kStandbyHeader, and this party answers with `admission`. The
// conversation begins when this party takes the link and says hello, and the partner then opens
// another. There is one set a process. Safe from any thread.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>

#include "server/transport/grpc_link.h"

namespace cleave {

inline constexpr char kStandbyHeader[] = "cleave-standby";
// Its value in a replica's call.
inline constexpr char kStandbyReplica[] = "replica";

// A partner's primary, or any of its replicas.
struct StandbySource {
  auto operator<=>(const StandbySource&) const = default;

  std::string peer;
  bool replica = false;
};

// A link, and the pinned certificate that its peer showed.
struct PinnedLink {
  std::unique_ptr<GrpcLink> link;
  std::string certificate;
};

// Only a source's latest few are kept.
void AddStandbyLink(PinnedLink standby, bool replica);

// A link that is still open, and whose certificate is `pinned`: a primary's latest, or the
// replicas' in turn. It closes the others that it comes across. Nothing if there is none by
// `deadline`, or after a stop.
std::optional<PinnedLink> TakeStandbyLink(const StandbySource& source,
                                          const std::function<bool(const std::string&)>& pinned,
                                          std::chrono::steady_clock::time_point deadline,
                                          const std::stop_token& stop);

// Whether it has opened one since this process started.
bool HasStoodBy(const StandbySource& source);

// Closes them all, and any that are added later. Call it before their server shuts down.
void CloseStandbyLinks();

}  // namespace cleave
