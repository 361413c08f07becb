// A job that has not ended here. One thread at a time works on it, and reports to it; any thread
// may read it, or take it over.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>

#include "core/job/assignment.h"
#include "core/party/party.h"
#include "core/protocol/context.h"

namespace cleave {

class LiveJob final : public Reporter, public Checkpoints {
 public:
  // The right to work on the job, while it lives.
  using Shift = std::shared_ptr<void>;

  // `record` is in the party's store already.
  LiveJob(const Party& party, v1::Job record, CheckpointFiles files);

  // Stops whoever works on the job, with the reason `why`, and waits for them to leave.
  Shift TakeOver(const absl::Status& why);
  void Stop(const absl::Status& why);
  // The current shift's.
  std::stop_token stop_token() const;
  // `outcome`, unless it is the cancellation that a stop caused, which is then its reason.
  absl::Status Explain(const absl::Status& outcome) const;

  // Runs one try of the job. ABORTED if it had a checkpoint to go on from and is past a limit: the
  // limit has been lowered since, and can be raised again.
  absl::Status Try(const std::function<absl::Status()>& work);

  // For the protocol. It refers to this object and to `start`.
  TrainContext Context(const Start& start);

  // Records this party's features, classes and notes.
  void Describe(const PartyData& data);

  // Records the fingerprint of what the job trains from. ABORTED: it had another.
  absl::Status Pin(const Digest& inputs);
  // For an error in reading that: ABORTED if the job has a fingerprint, and else `error`.
  absl::Status Unreadable(const absl::Status& error) const;

  // Changes the record. Store makes that last. ABORTED, from it and from the other calls that use
  // the party's folder: that failed, and not for want of room.
  void Edit(const std::function<void(v1::Job&)>& edit);
  absl::Status Store() const;

  // Shows, and logs, why the job is not going on. `state` is waiting, queued or paused.
  void Hold(v1::JobState state, const std::string& party, std::string_view reason,
            bool approval = false);
  // As waiting, for the party that a break blames.
  void HoldFor(const absl::Status& broken);
  // Ends a hold. Progress does not, as a step may outlast its link.
  void Release();

  // Takes the owner's verdict. False if this is not a partner's job that is waiting for one.
  bool Decide(const absl::Status& verdict);
  // Nothing if none has come within `time`.
  std::optional<absl::Status> AwaitVerdict(std::chrono::milliseconds time);

  // Stores how the job ended, and removes the files that it no longer needs. If that fails,
  // Snapshot is the only true record.
  absl::Status End(const absl::Status& outcome);

  // Without epochs, which go straight to the store. A partner's job shows as paused once it has
  // waited for its leader as long as this party would retry.
  v1::Job Snapshot() const;
  // Returns once the job has ended, or after `time`.
  void AwaitEnd(std::chrono::milliseconds time) const;

  const std::string& id() const { return id_; }

  void Note(const std::string& note) override;
  void Advance(v1::JobState state, const v1::Progress& progress) override;
  void Aligned(const v1::Rows& rows) override;
  void Timed(const v1::Timing& timing) override;
  absl::Status EpochEnded(const v1::Epoch& epoch) override;
  void Audited(const v1::Leakage& leakage) override;
  void Judged(const Metrics& validation, const v1::Findings& findings) override;
  absl::Status Save(Mark mark, std::string_view blob) override;
  std::vector<Mark> List() override { return files_.List(); }
  absl::StatusOr<std::string> Load(Mark mark) override;
  void Drop(Mark mark) override { files_.Drop(mark); }
  absl::Status Record(Mark mark, double seconds) override;
  int64_t Depth() override { return Snapshot().pipeline(); }
  absl::Status SaveDepth(int64_t depth) override;
  absl::Status SavePart(int64_t step, std::string_view blob) override;
  absl::Status SaveSplit(const v1::SplitIds& ids) override;

 private:
  const Party& party_;
  const std::string id_;
  const CheckpointFiles files_;
  AlignmentStore alignments_;
  // Held while storing, so that an older record never replaces a newer.
  mutable std::mutex storing_;

  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  bool on_shift_ = false;
  std::stop_source stop_;
  absl::Status stop_reason_;
  std::optional<absl::Status> verdict_;
  v1::Job record_;
  std::chrono::steady_clock::time_point state_began_ = std::chrono::steady_clock::now();
  int64_t done_earlier_ = 0;
};

// Whether the job failed for want of room, and so has kept its checkpoints.
bool FailedOnFullDisk(const v1::Job& job);

}  // namespace cleave
