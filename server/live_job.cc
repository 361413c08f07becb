#include "server/live_job.h"

#include <algorithm>
#include <utility>

#include "google/protobuf/util/time_util.h"
#include "spdlog/spdlog.h"

#include "core/base/limits.h"
#include "core/base/status.h"
#include "core/base/unicode.h"
#include "server/monitor.h"

namespace cleave {
namespace {

void MarkEnded(const absl::Status& outcome, v1::Job& job) {
  *job.mutable_ended() = google::protobuf::util::TimeUtil::GetCurrentTime();
  job.clear_hold();
  if (outcome.ok()) {
    job.set_state(v1::JOB_STATE_DONE);
    return;
  }
  job.set_state(absl::IsCancelled(outcome) ? v1::JOB_STATE_CANCELLED : v1::JOB_STATE_FAILED);
  job.mutable_failure()->set_code(static_cast<int32_t>(outcome.code()));
  job.mutable_failure()->set_message(Printable(outcome.message()));
  job.mutable_failure()->set_party(BlamedParty(outcome).value_or(""));
}

// Trouble with the party's folder may pass, and failing the job would cost every party its
// checkpoints. A full disk has a state of its own, which keeps them.
absl::Status Pausing(const absl::Status& status, std::string_view advice = "") {
  if (status.ok() || absl::IsResourceExhausted(status)) return status;
  return WithPeerMessage(Error(absl::StatusCode::kAborted, status.message(), advice),
                         "it cannot use its folder. Its owner can see why in its status.");
}

}  // namespace

LiveJob::LiveJob(const Party& party, v1::Job record, CheckpointFiles files)
    : party_(party),
      id_(record.id()),
      files_(std::move(files)),
      alignments_(party.alignments()),
      record_(std::move(record)) {}

LiveJob::Shift LiveJob::TakeOver(const absl::Status& why) {
  std::unique_lock lock(mutex_);
  while (on_shift_) {
    stop_reason_.Update(why);
    stop_.request_stop();
    changed_.wait(lock);
  }
  on_shift_ = true;
  stop_ = {};
  stop_reason_ = absl::OkStatus();
  verdict_.reset();
  return {this, [](LiveJob* job) {
            const std::scoped_lock held(job->mutex_);
            job->on_shift_ = false;
            job->changed_.notify_all();
          }};
}

void LiveJob::Stop(const absl::Status& why) {
  const std::scoped_lock lock(mutex_);
  stop_reason_.Update(why);
  stop_.request_stop();
}

std::stop_token LiveJob::stop_token() const {
  const std::scoped_lock lock(mutex_);
  return stop_.get_token();
}

absl::Status LiveJob::Explain(const absl::Status& outcome) const {
  const std::scoped_lock lock(mutex_);
  const bool stopped = absl::IsCancelled(outcome) && !BlamedParty(outcome) && !stop_reason_.ok();
  return stopped ? stop_reason_ : outcome;
}

absl::Status LiveJob::Try(const std::function<absl::Status()>& work) {
  const bool resumes = !List().empty();
  absl::Status outcome = work();
  if (!resumes || IsBreak(outcome) || absl::IsAborted(outcome) || !NamesLimit(outcome.message()))
    return outcome;
  return WithPeerMessage(
      Error(absl::StatusCode::kAborted, outcome.message(),
            " To keep this job, raise the limit, restart the daemon and resume."),
      "the job is now past one of its limits. Its owner can see which in its status.");
}

TrainContext LiveJob::Context(const Start& start) {
  return {party_.name(),  id_,          party_.secret(), *this,   *this,
          alignments_,    stop_token(), start,           nullptr, party_.config().checkpoint,
          party_.notary()};
}

void LiveJob::Describe(const PartyData& data) {
  const std::vector<std::string> features = data.FeatureNames();
  const std::scoped_lock lock(mutex_);
  record_.mutable_features()->Assign(features.begin(), features.end());
  record_.mutable_classes()->Assign(data.labels.classes.begin(), data.labels.classes.end());
  for (const std::string& note : data.notes) {
    if (std::ranges::count(record_.notes(), note) == 0) record_.add_notes(note);
  }
}

absl::Status LiveJob::Pin(const Digest& inputs) {
  const std::string earlier = Snapshot().inputs();
  if (earlier == AsChars(inputs)) return absl::OkStatus();
  if (earlier.empty()) {
    Edit([&](v1::Job& record) { record.set_inputs(AsChars(inputs)); });
    return Store();
  }
  return Shareable(Error(absl::StatusCode::kAborted, "the data of ", party_.name(),
                         " has changed since the job began: a table, its settings, the grant or "
                         "the starting weights. Restore it, or cancel the job."));
}

absl::Status LiveJob::Unreadable(const absl::Status& error) const {
  if (Snapshot().inputs().empty() || !(IsBadInput(error) || absl::IsInternal(error))) return error;
  const std::string what = absl::StrCat("the data of ", party_.name(),
                                        " has changed since the job began, or cannot be read");
  return WithPeerMessage(Error(absl::StatusCode::kAborted, what, ": ", error.message()),
                         what + ". Its owner can see why in its status.");
}

void LiveJob::Edit(const std::function<void(v1::Job&)>& edit) {
  const std::scoped_lock lock(mutex_);
  edit(record_);
}

absl::Status LiveJob::Store() const {
  const std::scoped_lock lock(storing_);
  return Pausing(party_.jobs().Update(Snapshot()));
}

void LiveJob::Hold(v1::JobState state, const std::string& party, std::string_view reason,
                   bool approval) {
  const std::string text = Printable(reason);
  const std::scoped_lock lock(mutex_);
  if (record_.state() != state || record_.hold().reason() != text) {
    spdlog::info("{}: {}: {}", id_, StateName(state), text);
  }
  state_began_ = std::chrono::steady_clock::now();
  record_.set_state(state);
  record_.mutable_hold()->set_party(party);
  record_.mutable_hold()->set_reason(text);
  record_.mutable_hold()->set_approval(approval);
}

void LiveJob::HoldFor(const absl::Status& broken) {
  Hold(v1::JOB_STATE_WAITING, BlamedParty(broken).value_or(""), broken.message());
}

void LiveJob::Release() {
  const std::scoped_lock lock(mutex_);
  record_.set_state(v1::JOB_STATE_STARTING);
  record_.clear_hold();
}

bool LiveJob::Decide(const absl::Status& verdict) {
  const std::scoped_lock lock(mutex_);
  if (record_.role() != v1::ROLE_PARTNER || !record_.hold().approval()) return false;
  record_.set_state(v1::JOB_STATE_STARTING);
  record_.clear_hold();
  record_.set_approved(verdict.ok());
  verdict_ = verdict;
  changed_.notify_all();
  return true;
}

std::optional<absl::Status> LiveJob::AwaitVerdict(std::chrono::milliseconds time) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, time, [&] { return verdict_.has_value(); });
  return verdict_;
}

absl::Status LiveJob::End(const absl::Status& outcome) {
  const std::scoped_lock storing(storing_);
  v1::Job ended = Snapshot();
  MarkEnded(outcome, ended);
  absl::Status stored = party_.jobs().Update(ended);
  if (stored.ok() && outcome.ok()) files_.DropAll();
  if (stored.ok() && !outcome.ok() && !FailedOnFullDisk(ended))
    stored = party_.jobs().DeletePart(id_);
  CountJobEnded(ended);
  const std::scoped_lock lock(mutex_);
  record_ = std::move(ended);
  changed_.notify_all();
  return stored;
}

v1::Job LiveJob::Snapshot() const {
  const std::scoped_lock lock(mutex_);
  v1::Job job = record_;
  if (!on_shift_ && job.role() == v1::ROLE_PARTNER && job.state() == v1::JOB_STATE_WAITING &&
      absl::FromChrono(std::chrono::steady_clock::now() - state_began_) > party_.config().retry) {
    job.set_state(v1::JOB_STATE_PAUSED);
  }
  return job;
}

void LiveJob::AwaitEnd(std::chrono::milliseconds time) const {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, time, [&] { return record_.has_ended(); });
}

void LiveJob::Note(const std::string& note) {
  const std::scoped_lock lock(mutex_);
  if (std::ranges::count(record_.notes(), note) > 0) return;
  spdlog::info("{}: {}", id_, Printable(note));
  record_.add_notes(note);
}

void LiveJob::Advance(v1::JobState state, const v1::Progress& progress) {
  const auto now = std::chrono::steady_clock::now();
  const std::scoped_lock lock(mutex_);
  if (record_.has_hold()) return;
  if (record_.state() != state || progress.trial() != record_.progress().trial() ||
      progress.done() < record_.progress().done()) {
    state_began_ = now;
    done_earlier_ = progress.done();
  } else if (state == v1::JOB_STATE_TRAINING && progress.done() > record_.progress().done()) {
    CountStep(record_);
  }
  record_.set_state(state);
  *record_.mutable_progress() = progress;
  record_.mutable_progress()->set_earlier(done_earlier_);
  record_.mutable_progress()->set_seconds(
      std::chrono::duration<double>(now - state_began_).count());
}

void LiveJob::Aligned(const v1::Rows& rows) {
  const std::scoped_lock lock(mutex_);
  *record_.mutable_rows() = rows;
}

void LiveJob::Timed(const v1::Timing& timing) {
  Edit([&](v1::Job& record) { *record.mutable_timing() = timing; });
}

absl::Status LiveJob::EpochEnded(const v1::Epoch& epoch) {
  // So that a job that is not going on still shows its rows after a restart.
  if (epoch.epoch() == 1) ABSL_RETURN_IF_ERROR(Store());
  return Pausing(party_.jobs().AddEpoch(id_, epoch));
}

void LiveJob::Audited(const v1::Leakage& leakage) {
  Edit([&](v1::Job& record) { *record.mutable_leakage() = leakage; });
}

void LiveJob::Judged(const Metrics& validation, const v1::Findings& findings) {
  const std::scoped_lock lock(mutex_);
  record_.clear_validation();
  AddMetrics(validation, *record_.mutable_validation());
  *record_.mutable_findings() = findings;
}

absl::Status LiveJob::Save(Mark mark, std::string_view blob) {
  return Pausing(files_.Save(mark, blob));
}

absl::StatusOr<std::string> LiveJob::Load(Mark mark) {
  absl::StatusOr<std::string> blob = files_.Load(mark);
  if (blob.ok() || absl::IsNotFound(blob.status())) return blob;
  return Pausing(blob.status(), " To go back to an older checkpoint, delete it and resume.");
}

absl::Status LiveJob::Record(Mark mark, double seconds) {
  Edit([&](v1::Job& record) {
    v1::CheckpointTally& tally = *record.mutable_checkpoints();
    tally.set_count(tally.count() + 1);
    tally.set_seconds(tally.seconds() + seconds);
    tally.set_round(mark.round);
    tally.set_step(mark.step);
  });
  return Store();
}

absl::Status LiveJob::SaveDepth(int64_t depth) {
  Edit([&](v1::Job& record) { record.set_pipeline(depth); });
  return Store();
}

absl::Status LiveJob::SavePart(int64_t step, std::string_view blob) {
  // A leader that crashes with its part saved has only to mark the record as done.
  ABSL_RETURN_IF_ERROR(Store());
  return Pausing(party_.jobs().SavePart(id_, step, blob));
}

absl::Status LiveJob::SaveSplit(const v1::SplitIds& ids) {
  return Pausing(party_.jobs().SaveSplit(id_, ids));
}

bool FailedOnFullDisk(const v1::Job& job) {
  return CodeFromNumber(job.failure().code()) == absl::StatusCode::kResourceExhausted &&
         !job.deleted();
}

}  // namespace cleave
