// The leader's audit: how well its labels can be told from the errors that it sent and the cuts
// that it saw. Its record is the part's tape, so it goes on after a resume.
#pragma once

#include <string>
#include <vector>

#include "cleave/v1/job.pb.h"
#include "core/train/leakage/samples.h"
#include "core/train/setup.h"

namespace cleave {

class LabelLeakageTest {
 public:
  // `labels` are the true ones, and `rows` the training rows. All must outlive this.
  LabelLeakageTest(TrainingSession& own, const Labels& labels, const Rows& rows);

  // `positions` are the batch's among those rows.
  void Saw(size_t partner, const at::Tensor& positions, const at::Tensor& cut);
  void Sent(size_t partner, int64_t step, const at::Tensor& positions, const at::Tensor& error);

  // Between epochs.
  v1::Leakage Report();

 private:
  struct Source {
    // Its tracks' names start with this and a dot.
    std::string prefix;
    std::string sums;
    std::string cuts;
    RowSample of_errors;
    RowSample of_cuts;
    // One batch has too few rows to judge, so a window pools the errors of a few steps in a row.
    int64_t window_rows;
    int64_t window_steps;
  };

  Task task() const { return own_.part.top.value().task; }
  at::Tensor LabelsAt(const at::Tensor& positions) const;
  void FillWindow(const Source& source, int64_t offset, const at::Tensor& positions,
                  const at::Tensor& error);
  void CloseWindow(const Source& source);
  void ReportOn(size_t partner, v1::Leakage& leakage) const;

  TrainingSession& own_;
  const Labels& labels_;
  const Rows& rows_;
  std::vector<Source> sources_;
  double seconds_ = 0;
};

}  // namespace cleave
