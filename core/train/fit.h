// Trains one model on one split, for each role: the split is sent, every party sets up, the epochs
// run, and the finished model scores the test rows.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <utility>

#include "core/part/part.h"
#include "core/train/matching.h"

namespace cleave {

struct Trained {
  Part part;
  // The loss first. Empty without validation rows.
  Metrics validation;
  // What Top::Scores gives; undefined for a list without rows.
  at::Tensor validation_scores;
  at::Tensor test_scores;
  // 0 without early stopping.
  int64_t best_epoch = 0;
  std::vector<v1::Absence> absences;
};

// A null among `partners` is one that is absent, and whose cut is zeros; `members` then gives its
// width.
absl::StatusOr<Trained> LeadFit(Links partners, const Job& job, const PartyData& data,
                                const Matching& matching, const Split& split,
                                std::span<const Member> members, const TrainContext& context);

absl::StatusOr<Part> PartnerFit(Link& leader, const Assignment& assignment, const PartyData& data,
                                const Matching& matching, const TrainContext& context);

// For a round whose model is only judged: passes on its progress under a name, and nothing else.
class TrialReporter final : public Reporter {
 public:
  // `job` must outlive this.
  TrialReporter(const TrainContext& job, std::string name) : job_(job), name_(std::move(name)) {}

  // The job's, but with this as its reporter.
  TrainContext Context(int64_t round);

  void Note(const std::string&) override {}
  void Advance(v1::JobState state, const v1::Progress& progress) override;
  void Aligned(const v1::Rows&) override {}
  void Timed(const v1::Timing&) override {}
  absl::Status EpochEnded(const v1::Epoch&) override { return absl::OkStatus(); }
  void Audited(const v1::Leakage&) override {}
  void Judged(const Metrics&, const v1::Findings&) override {}

 private:
  const TrainContext& job_;
  std::string name_;
};

}  // namespace cleave
