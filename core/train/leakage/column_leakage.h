// A partner's leakage test: how well its columns can be rebuilt from what the leader learnt of its
// activations. The samples are kept in Part::tape, so the test continues after a resume.
#pragma once

#include <map>
#include <string>

#include "cleave/v1/job.pb.h"
#include "core/train/leakage/samples.h"
#include "core/train/setup.h"

namespace cleave {

// The most rows that a test of a finished model uses. The attacker knows four fifths of them.
inline constexpr int64_t kMostTestedRows = 6250;

// The R² with which each column of `x`, an input from `preprocessing`, can be rebuilt from the same
// rows of `seen`. A constant column is left out.
std::map<std::string, double> RebuiltColumns(const at::Tensor& seen,
                                             const Preprocessing& preprocessing, const Value& x);

// Those figures for a party, worst first.
v1::Leakage ColumnFindings(const std::string& party, const std::map<std::string, double>& rebuilt);

// At most `most` of `rows`, evenly spread.
Rows EvenSample(const Rows& rows, int64_t most);

class ColumnLeakageTest {
 public:
  // `own` must outlive this. `rows` counts the training rows.
  ColumnLeakageTest(TrainingSession& own, std::string self, int64_t rows)
      : own_(own), self_(std::move(self)), sample_(rows, 1024) {}

  // Records a batch's activations. `positions` are the batch's among the training rows.
  void Sent(const at::Tensor& positions, const at::Tensor& cut);

  // Call it between epochs. It attacks each row's latest activations, and also their sum over all
  // epochs, in which noise averages out.
  v1::Leakage Report();

  // Call it once the model is finished. It attacks the activations that scoring will release, on a
  // sample of the whole table, and gives each column the higher of that and the last Report.
  v1::Leakage ReportWithScoring(const PartyData& data);

 private:
  absl::Status AttackScoring(const PartyData& data);
  void Keep(const std::map<std::string, double>& found);
  v1::Leakage Findings() const;

  TrainingSession& own_;
  std::string self_;
  RowSample sample_;
  std::map<std::string, double> worst_;
  double seconds_ = 0;
};

}  // namespace cleave
