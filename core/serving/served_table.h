// A dataset that stays loaded for live scoring, and follows its file, whether or not anyone is
// scoring. A changed file is read in the background, again and again if that fails, and the last
// version that could be read answers meanwhile. People who are forgotten are left out of whichever
// version answers, so `read` should not leave them out. Used by one thread at a time.
#pragma once

#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <string>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "absl/synchronization/notification.h"

#include "core/base/stopwatch.h"
#include "core/party/folder.h"
#include "core/serving/live_table.h"

namespace cleave {

// How far the version that answers is behind its source.
struct Staleness {
  // Since a change was first seen that has not been read. 0 if there is none.
  double seconds = 0;
  // Whether that is longer than the dataset's `max_stale`, so that the table no longer answers.
  bool expired = false;
  // Why the latest try to read the change failed, if it did.
  absl::Status failure;
};

class ServedTable {
 public:
  using Read = std::function<absl::StatusOr<Dataset>()>;
  using Report = std::function<void(const Staleness&)>;

  // `party` and `part` must outlive this. Without a bottom model, the table is never read.
  // `complain` is called with each new reason why it cannot be read, and `report` twice a second.
  // Both may be called on another thread.
  ServedTable(const PartyFolder& party, std::string dataset, const Part& part, Read read,
              std::function<void(const absl::Status&)> complain, Report report = nullptr);
  ServedTable(const ServedTable&) = delete;
  ServedTable& operator=(const ServedTable&) = delete;
  ~ServedTable();

  // Valid until the next call. Null without a bottom model. The first call reads the table.
  absl::StatusOr<LiveTable*> Current();
  // The same, but it waits until any change has been read.
  absl::StatusOr<LiveTable*> Latest();

  // `loaded` is called with each version, as it starts to answer.
  void OnLoad(std::function<void(const LiveTable&)> loaded) { loaded_ = std::move(loaded); }

  // The options with which the table that Current last returned was read.
  const TableOptions& options() const { return in_use_.options; }
  // The people that it leaves out. They are at most a tenth of a second out of date.
  const Forgotten& forgotten() const { return *forgotten_; }

 private:
  struct Version {
    TableOptions options;
    // Null until one has been read.
    std::shared_ptr<LiveTable> table;
    // It changes with the source's files and options.
    std::string stamp;
  };

  std::string StampOf(const DatasetSource& source) const;
  absl::StatusOr<Version> ReadVersion(const DatasetSource& source, const std::string& stamp) const;
  // Takes a reading that has ended, and starts one if that is due.
  void Advance() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Refresh(bool insist) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Collect() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Fail(const absl::Status& why) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  Staleness staleness() const ABSL_SHARED_LOCKS_REQUIRED(mutex_);
  void Watch();
  absl::Status FollowErasures();

  const PartyFolder& party_;
  const std::string dataset_;
  const Part& part_;
  const Read read_;
  const std::function<void(const absl::Status&)> complain_;
  const Report report_;
  std::function<void(const LiveTable&)> loaded_;
  Version in_use_;
  std::shared_ptr<const Forgotten> forgotten_;
  std::optional<Stopwatch> erasures_checked_;

  absl::Mutex mutex_;
  Version newest_ ABSL_GUARDED_BY(mutex_);
  absl::Duration max_stale_ ABSL_GUARDED_BY(mutex_) = absl::InfiniteDuration();
  std::optional<Stopwatch> checked_ ABSL_GUARDED_BY(mutex_);
  std::optional<Stopwatch> stale_ ABSL_GUARDED_BY(mutex_);
  // The latest try: its stamp, how it failed, since when, and how long until it is repeated.
  std::string tried_ ABSL_GUARDED_BY(mutex_);
  absl::Status failure_ ABSL_GUARDED_BY(mutex_);
  Stopwatch failed_ ABSL_GUARDED_BY(mutex_);
  double retry_seconds_ ABSL_GUARDED_BY(mutex_) = 0;
  std::future<absl::StatusOr<Version>> reading_ ABSL_GUARDED_BY(mutex_);

  absl::Notification closing_;
  std::future<void> watching_;
};

}  // namespace cleave
