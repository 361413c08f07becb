#include "server/live_job.h"

#include <utility>

#include "google/protobuf/util/time_util.h"
#include "spdlog/spdlog.h"

#include "core/base/status.h"
#include "core/base/unicode.h"
#include "server/monitor.h"

namespace cleave {

LiveJob::LiveJob(const Party& party, v1::Job record)
    : party_(party),
      id_(record.id()),
      alignments_(party.alignments()),
      record_(std::move(record)) {}

TrainContext LiveJob::Context(const Start& start) {
  return {party_.name(), id_, party_.secret(), *this, *this, alignments_, stop_token(), start};
}

void LiveJob::Describe(const PartyData& data) {
  const std::scoped_lock lock(mutex_);
  for (const std::string& name : data.FeatureNames()) record_.add_features(name);
  for (const std::string& name : data.labels.classes) record_.add_classes(name);
  for (const std::string& note : data.notes) record_.add_notes(note);
}

void LiveJob::DescribeBottom(const Assignment& assignment, int64_t width) {
  const std::scoped_lock lock(mutex_);
  record_.set_assignment(EncodeAssignment(assignment));
  record_.set_input_width(width);
}

bool LiveJob::Decide(const absl::Status& verdict) {
  const std::scoped_lock lock(mutex_);
  if (record_.role() != v1::ROLE_PARTNER || record_.state() != v1::JOB_STATE_WAITING) return false;
  record_.set_state(v1::JOB_STATE_STARTING);
  verdict_ = verdict;
  decided_.notify_all();
  return true;
}

std::optional<absl::Status> LiveJob::AwaitVerdict(std::chrono::milliseconds time) {
  std::unique_lock lock(mutex_);
  decided_.wait_for(lock, time, [&] { return verdict_.has_value(); });
  return verdict_;
}

absl::Status LiveJob::End(const absl::Status& outcome) {
  v1::Job ended = Snapshot();
  MarkEnded(outcome, ended);
  absl::Status stored = party_.jobs().Update(ended);
  if (outcome.ok() && !stored.ok()) MarkEnded(stored, ended);
  CountJobEnded(ended);
  const std::scoped_lock lock(mutex_);
  record_ = std::move(ended);
  ended_.notify_all();
  return stored;
}

v1::Job LiveJob::Snapshot() const {
  const std::scoped_lock lock(mutex_);
  return record_;
}

bool LiveJob::AwaitEnd(std::chrono::milliseconds time) const {
  std::unique_lock lock(mutex_);
  return ended_.wait_for(lock, time, [&] { return record_.has_ended(); });
}

void LiveJob::Note(const std::string& note) {
  spdlog::info("{}: {}", id_, Printable(note));
  const std::scoped_lock lock(mutex_);
  record_.add_notes(note);
}

void LiveJob::Advance(v1::JobState state, const v1::Progress& progress) {
  const auto now = std::chrono::steady_clock::now();
  const std::scoped_lock lock(mutex_);
  if (record_.state() != state || progress.done() < record_.progress().done()) state_began_ = now;
  if (state == v1::JOB_STATE_TRAINING) CountStep(record_);
  record_.set_state(state);
  *record_.mutable_progress() = progress;
  record_.mutable_progress()->set_seconds(
      std::chrono::duration<double>(now - state_began_).count());
}

void LiveJob::Aligned(const v1::Rows& rows) {
  const std::scoped_lock lock(mutex_);
  *record_.mutable_rows() = rows;
}

absl::Status LiveJob::EpochEnded(const v1::Epoch& epoch) {
  // So that a job that a crash cuts short still shows its features and rows.
  if (epoch.epoch() == 1) ABSL_RETURN_IF_ERROR(party_.jobs().Update(Snapshot()));
  return party_.jobs().AddEpoch(id_, epoch);
}

void LiveJob::Judged(const Metrics& validation, const v1::Findings& findings) {
  const std::scoped_lock lock(mutex_);
  AddMetrics(validation, *record_.mutable_validation());
  *record_.mutable_findings() = findings;
}

absl::Status LiveJob::SavePart(int64_t step, std::string_view blob) {
  return party_.jobs().SavePart(id_, step, blob);
}

absl::Status LiveJob::SaveSplit(const v1::SplitIds& ids) {
  return party_.jobs().SaveSplit(id_, ids);
}

void MarkEnded(const absl::Status& outcome, v1::Job& job) {
  *job.mutable_ended() = google::protobuf::util::TimeUtil::GetCurrentTime();
  if (outcome.ok()) {
    job.set_state(v1::JOB_STATE_DONE);
    return;
  }
  job.set_state(absl::IsCancelled(outcome) ? v1::JOB_STATE_CANCELLED : v1::JOB_STATE_FAILED);
  job.mutable_failure()->set_code(static_cast<int32_t>(outcome.code()));
  job.mutable_failure()->set_message(Printable(outcome.message()));
  job.mutable_failure()->set_party(BlamedParty(outcome).value_or(""));
}

}  // namespace cleave
