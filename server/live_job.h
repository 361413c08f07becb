// A job that is running here. The job's thread reports to it; any thread may read it or stop it.
#pragma once

#include <chrono>
#include <condition_variable>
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
  // `record` is in the party's store already.
  LiveJob(const Party& party, v1::Job record);

  // For the protocol. It refers to this object and to `start`.
  TrainContext Context(const Start& start);

  // Records this party's features, classes and notes.
  void Describe(const PartyData& data);

  // Records what a partner is asked to train. `width` counts its inputs.
  void DescribeBottom(const Assignment& assignment, int64_t width);

  // Takes the owner's verdict. False if this is not a partner's job that is waiting for one.
  bool Decide(const absl::Status& verdict);
  // Nothing if none has come within `time`.
  std::optional<absl::Status> AwaitVerdict(std::chrono::milliseconds time);

  // Stores how the job ended. If that fails, Snapshot is the only true record.
  absl::Status End(const absl::Status& outcome);

  // Without epochs, which go straight to the store.
  v1::Job Snapshot() const;

  // Whether the job has ended within `time`.
  bool AwaitEnd(std::chrono::milliseconds time) const;

  void Stop() { stop_.request_stop(); }
  std::stop_token stop_token() const { return stop_.get_token(); }
  const std::string& id() const { return id_; }

  void Note(const std::string& note) override;
  void Advance(v1::JobState state, const v1::Progress& progress) override;
  void Aligned(const v1::Rows& rows) override;
  absl::Status EpochEnded(const v1::Epoch& epoch) override;
  void Judged(const Metrics& validation, const v1::Findings& findings) override;
  absl::Status SavePart(int64_t step, std::string_view blob) override;
  absl::Status SaveSplit(const v1::SplitIds& ids) override;

 private:
  const Party& party_;
  const std::string id_;
  AlignmentStore alignments_;
  std::stop_source stop_;

  mutable std::mutex mutex_;
  mutable std::condition_variable ended_;
  std::condition_variable decided_;
  std::optional<absl::Status> verdict_;
  v1::Job record_;
  std::chrono::steady_clock::time_point state_began_;
};

// Puts `job` into the state that `outcome` calls for.
void MarkEnded(const absl::Status& outcome, v1::Job& job);

}  // namespace cleave
