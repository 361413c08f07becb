#include "core/serving/served_table.h"

#include <algorithm>
#include <utility>

#include "core/base/status.h"
#include "core/data/sources/reader.h"
#include "core/data/sources/remote.h"

namespace cleave {
namespace {

constexpr double kFirstRetrySeconds = 1;
constexpr double kLongestRetrySeconds = 60;

}  // namespace

ServedTable::ServedTable(const PartyFolder& party, std::string dataset, const Part& part, Read read,
                         std::function<void(const absl::Status&)> complain, Report report)
    : party_(party),
      dataset_(std::move(dataset)),
      part_(part),
      read_(std::move(read)),
      complain_(std::move(complain)),
      report_(std::move(report)),
      forgotten_(std::make_shared<Forgotten>(party.secret(), dataset_)),
      watching_(std::async(std::launch::async, &ServedTable::Watch, this)) {}

ServedTable::~ServedTable() { closing_.Notify(); }

void ServedTable::Watch() {
  while (!closing_.WaitForNotificationWithTimeout(absl::Milliseconds(500))) {
    const absl::MutexLock lock(mutex_);
    if (!newest_.table) continue;
    Guard([&] {
      mutex_.AssertHeld();
      Advance();
      if (report_) report_(staleness());
      return absl::OkStatus();
    }).IgnoreError();
  }
}

absl::Status ServedTable::FollowErasures() {
  if (erasures_checked_ && erasures_checked_->seconds() < 0.1) return absl::OkStatus();
  ABSL_ASSIGN_OR_RETURN(const int64_t version, party_.erasures().Version(dataset_));
  if (version != forgotten_->version()) {
    ABSL_ASSIGN_OR_RETURN(Forgotten people, party_.erasures().Of(dataset_));
    forgotten_ = std::make_shared<Forgotten>(std::move(people));
  }
  erasures_checked_.emplace();
  return absl::OkStatus();
}

absl::StatusOr<LiveTable*> ServedTable::Current() {
  const absl::MutexLock lock(mutex_);
  Advance();
  const bool changed = in_use_.table != newest_.table;
  if (changed || in_use_.stamp != newest_.stamp) in_use_ = newest_;
  if (changed && loaded_) loaded_(*in_use_.table);
  ABSL_RETURN_IF_ERROR(FollowErasures());
  if (!part_.bottom) return nullptr;
  if (!in_use_.table) return failure_;
  in_use_.table->LeaveOut(forgotten_);
  if (!staleness().expired) return in_use_.table.get();
  return Shareable(Refused("dataset ", dataset_, " has changed, and could not be read within its ",
                           "--max-stale. Its owner can see why with `cleave health`."));
}

absl::StatusOr<LiveTable*> ServedTable::Latest() {
  erasures_checked_.reset();
  {
    const absl::MutexLock lock(mutex_);
    if (reading_.valid()) Collect();
    Refresh(true);
    if (reading_.valid()) Collect();
  }
  return Current();
}

Staleness ServedTable::staleness() const {
  if (!stale_) return {};
  const double seconds = stale_->seconds();
  return {seconds, absl::Seconds(seconds) > max_stale_, failure_};
}

void ServedTable::Advance() {
  if (reading_.valid() && reading_.wait_for(std::chrono::seconds(0)) == std::future_status::ready)
    Collect();
  if (!reading_.valid() && (!checked_ || checked_->seconds() > 0.1)) Refresh(false);
}

std::string ServedTable::StampOf(const DatasetSource& source) const {
  const std::string& key_file = source.options.id_key;
  return absl::StrCat(source.options.ToJson().dump(), party_.datasets().StampOf(source),
                      key_file.empty() ? "" : TableStamp(key_file));
}

absl::StatusOr<ServedTable::Version> ServedTable::ReadVersion(const DatasetSource& source,
                                                              const std::string& stamp) const {
  ABSL_ASSIGN_OR_RETURN(Dataset dataset, read_());
  ABSL_ASSIGN_OR_RETURN(const DatasetSource after, party_.datasets().Source(dataset_));
  // Reading a remote source may renew it, and so change its stamp.
  if (IsRemote(source.file) ? after.options.ToJson() != source.options.ToJson()
                            : StampOf(after) != stamp) {
    return Refused(source.file.string(), ": it is still being written.");
  }
  ABSL_ASSIGN_OR_RETURN(LiveTable table, LiveTable::Of(part_, std::move(dataset), party_.secret()));
  return Version{source.options, std::make_shared<LiveTable>(std::move(table)), stamp};
}

void ServedTable::Refresh(bool insist) {
  checked_.emplace();
  const absl::StatusOr<DatasetSource> source = party_.datasets().Source(dataset_);
  if (!source.ok()) {
    if (!stale_) stale_.emplace();
    Fail(source.status());
    return;
  }
  max_stale_ = source->options.max_stale;
  const std::string stamp = part_.bottom ? StampOf(*source) : source->options.ToJson().dump();
  // Without a table that the options could disagree with, they apply at once.
  if (!newest_.table) newest_ = {source->options, nullptr, stamp};
  if (!part_.bottom || (newest_.table && stamp == newest_.stamp)) {
    stale_.reset();
    return;
  }
  if (!stale_) stale_.emplace();
  if (std::exchange(tried_, stamp) != stamp) retry_seconds_ = 0;
  if (!insist && failed_.seconds() < retry_seconds_) return;
  reading_ = std::async(std::launch::async, [this, own = *source, stamp] {
    return Guard([&] { return ReadVersion(own, stamp); });
  });
  // So that the very next answer comes from a small table that was just replaced.
  if (!newest_.table ||
      reading_.wait_for(std::chrono::milliseconds(50)) == std::future_status::ready) {
    Collect();
  }
}

void ServedTable::Collect() {
  absl::StatusOr<Version> read = reading_.get();
  if (!read.ok()) {
    Fail(read.status());
    return;
  }
  newest_ = *std::move(read);
  failure_ = absl::OkStatus();
  stale_.reset();
}

void ServedTable::Fail(const absl::Status& why) {
  if (std::exchange(failure_, why) != why) complain_(why);
  failed_ = {};
  retry_seconds_ = std::clamp(2 * retry_seconds_, kFirstRetrySeconds, kLongestRetrySeconds);
}

}  // namespace cleave
