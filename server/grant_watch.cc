#include "server/grant_watch.h"

#include <chrono>
#include <condition_variable>
#include <utility>

#include "core/base/status.h"

namespace cleave {

GrantWatch::GrantWatch(const Party& party, std::vector<AccessRequest> requests, Link& leader)
    : thread_([this, &party, &leader, requests = std::move(requests)](const std::stop_token& stop) {
        std::unique_lock lock(mutex_);
        std::condition_variable_any pause;
        while (!pause.wait_for(lock, stop, std::chrono::milliseconds(250),
                               [&] { return stop.stop_requested(); })) {
          for (const AccessRequest& request : requests) {
            const absl::Status allowed =
                Guard([&] { return party.registry().Allow(request).status(); });
            if (!absl::IsPermissionDenied(allowed)) continue;
            refusal_ =
                Shareable(Error(allowed.code(), "the owner's grant of ", request.dataset,
                                " was revoked, was narrowed or expired while this was running."));
            leader.Cancel();
            return;
          }
        }
      }) {}

absl::Status GrantWatch::Explain(const absl::Status& outcome) {
  const std::scoped_lock lock(mutex_);
  return outcome.ok() || refusal_.ok() ? outcome : refusal_;
}

}  // namespace cleave
