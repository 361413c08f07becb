// A partner's leakage test: how well its columns can be rebuilt from what the leader learnt of its
// activations. The samples are kept in Part::tape, so the test continues after a resume.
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

  // Records a batch's activations. `positions` are the batch's among the training rows.
  void Sent(const at::Tensor& positions, const at::Tensor& cut);

  // Call it between epochs. It attacks each row's latest activations, and also their sum over all
  // epochs, in which noise averages out.
  v1::Leakage Report();

 private:
  TrainingSession& own_;
  std::string self_;
  RowSample sample_;
  double seconds_ = 0;
};

}  // namespace cleave
