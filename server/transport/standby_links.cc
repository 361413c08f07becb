#include "server/transport/standby_links.h"

#include <list>
#include <map>
#include <utility>

#include "absl/time/time.h"

#include "core/party/config.h"

namespace cleave {
namespace {

constexpr size_t kMostStandbyLinks = 4;

// Closing a link takes a moment, so that is always done after the lock is released.
class StandbySet {
 public:
  static StandbySet& Get() {
    static StandbySet set;
    return set;
  }

  void Add(PinnedLink& standby, bool replica) {
    std::list<PinnedLink> oldest;
    const absl::MutexLock lock(mutex_);
    if (closed_) return;
    std::list<PinnedLink>& own = links_[{standby.link->peer(), replica}];
    own.push_back(std::move(standby));
    if (own.size() > kMostStandbyLinks + (replica ? kMostReplicas : 0))
      oldest.splice(oldest.end(), own, own.begin());
    added_.SignalAll();
  }

  // Waits a moment if there is none.
  std::optional<PinnedLink> Take(const StandbySource& source) {
    const absl::MutexLock lock(mutex_);
    const auto own = links_.find(source);
    if (own == links_.end() || own->second.empty()) {
      added_.WaitWithTimeout(&mutex_, absl::Milliseconds(100));
      return std::nullopt;
    }
    const auto next = source.replica ? own->second.begin() : --own->second.end();
    PinnedLink taken = std::move(*next);
    own->second.erase(next);
    return taken;
  }

  bool Knows(const StandbySource& source) {
    const absl::MutexLock lock(mutex_);
    return links_.contains(source);
  }

  void Close() {
    std::map<StandbySource, std::list<PinnedLink>> all;
    const absl::MutexLock lock(mutex_);
    closed_ = true;
    all.swap(links_);
  }

 private:
  absl::Mutex mutex_;
  absl::CondVar added_;
  std::map<StandbySource, std::list<PinnedLink>> links_ ABSL_GUARDED_BY(mutex_);
  bool closed_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace

void AddStandbyLink(PinnedLink standby, bool replica) {
  Frame frame;
  frame.mutable_admission();
  if (standby.link->Send(frame).ok()) StandbySet::Get().Add(standby, replica);
}

std::optional<PinnedLink> TakeStandbyLink(const StandbySource& source,
                                          const std::function<bool(const std::string&)>& pinned,
                                          std::chrono::steady_clock::time_point deadline,
                                          const std::stop_token& stop) {
  while (!stop.stop_requested() && std::chrono::steady_clock::now() < deadline) {
    std::optional<PinnedLink> standby = StandbySet::Get().Take(source);
    // A partner says nothing on a link that waits, so one that is ready has ended.
    if (standby && !standby->link->Ready({}) && pinned(standby->certificate)) return standby;
  }
  return std::nullopt;
}

bool HasStoodBy(const StandbySource& source) { return StandbySet::Get().Knows(source); }

void CloseStandbyLinks() { StandbySet::Get().Close(); }

}  // namespace cleave
