// A fit: the training of one model on one split, with one function for each role. The leader sends
// the split, every party sets up (setup.h), the epochs run (epochs.h), and the finished model
// scores the test rows.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <utility>

#include "core/part/part.h"
#include "core/train/matching.h"

namespace cleave {

// The leader's result of a fit.
struct Trained {
  Part part;
  // The loss comes first. Empty without validation rows.
  Metrics validation;
  // As from Top::Scores. Each is undefined if the split has no such rows.
  at::Tensor validation_scores;
  at::Tensor test_scores;
  // 0 without early stopping.
  int64_t best_epoch = 0;
  // With party dropout: the validation metrics without partners.
  std::vector<v1::Absence> absences;
};

// A null in `partners` trains the model without that partner, using zeros as its activations.
// `members` then gives their width.
absl::StatusOr<Trained> LeadFit(Links partners, const Job& job, const PartyData& data,
                                const Matching& matching, const Split& split,
                                std::span<const Member> members, const TrainContext& context);

absl::StatusOr<Part> PartnerFit(Link& leader, const Assignment& assignment, const PartyData& data,
                                const Matching& matching, const TrainContext& context);

// The reporter for an extra model of `folds` or `compare`. It forwards progress to the job's
// reporter, labelled with `name`, and drops everything else.
class TrialReporter final : public Reporter {
 public:
  // `job` must outlive this.
  TrialReporter(const TrainContext& job, std::string name) : job_(job), name_(std::move(name)) {}

  // A copy of the job's context for the fit number `round`, with this as its reporter, and with any
  // `start` in place of the job's.
  TrainContext Context(int64_t round, const WarmStart* start = nullptr);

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
