// A partner's audit: how well its columns can be rebuilt from what the leader learnt of its cuts.
// Its record is the part's tape, so it goes on after a resume.
#pragma once

#include <string>

#include "cleave/v1/job.pb.h"
#include "core/train/leakage/samples.h"
#include "core/train/setup.h"

namespace cleave {

class ColumnLeakageTest {
 public:
  // `own` must outlive this. `rows` counts the training rows.
  ColumnLeakageTest(TrainingSession& own, std::string self, int64_t rows)
      : own_(own), self_(std::move(self)), sample_(rows, 1024) {}

  // `positions` are the batch's among those rows.
  void Sent(const at::Tensor& positions, const at::Tensor& cut);

  // Between epochs. It tries each row's latest cut, and the sum of its cuts, in which noise fades.
  v1::Leakage Report();

 private:
  TrainingSession& own_;
  std::string self_;
  RowSample sample_;
  double seconds_ = 0;
};

}  // namespace cleave
