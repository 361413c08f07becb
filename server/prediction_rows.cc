#include "server/prediction_rows.h"

#include <utility>

namespace cleave {

PredictionRows::PredictionRows(Dataset dataset, const Top& top, const Predictions& predictions,
                               const v1::SplitIds& split)
    : dataset_(std::move(dataset)),
      classes_(top.classes),
      notes_(predictions.notes),
      sides_(dataset_, split),
      positions_(dataset_.table().rows(), kUnmatched),
      scores_(predictions.scores),
      predicted_classes_(PredictedClasses(scores_, top.threshold)) {
  for (const int64_t row : dataset_.dropped_rows()) positions_[row] = kRepeated;
  for (int64_t i = 0; i < std::ssize(predictions.rows); ++i) positions_[predictions.rows[i]] = i;
  if (top.task == Task::kBinary) {
    score_names_ = {"score"};
  } else {
    for (const std::string& name : classes_) score_names_.push_back("score_" + name);
  }
}

v1::PredictResponse PredictionRows::Next() {
  constexpr size_t kMessageBytes = 512 << 10;
  v1::PredictResponse response;
  response.mutable_score_names()->Assign(score_names_.begin(), score_names_.end());
  if (next_row_ == 0) response.mutable_notes()->Assign(notes_.begin(), notes_.end());
  for (size_t bytes = 0; bytes < kMessageBytes && !done(); ++next_row_) {
    v1::Prediction& row = *response.add_rows();
    Fill(next_row_, row);
    bytes += row.ByteSizeLong();
  }
  return response;
}

void PredictionRows::Fill(int64_t row, v1::Prediction& out) const {
  out.set_id(dataset_.Id(row));
  const int64_t position = positions_[row];
  if (position < 0) {
    out.set_status(position == kRepeated ? v1::ROW_STATUS_REPEATED : v1::ROW_STATUS_UNMATCHED);
    return;
  }
  out.set_status(v1::ROW_STATUS_OK);
  out.set_split(sides_.Of(row));
  if (classes_.empty()) {
    out.set_value(scores_.accessor<double, 2>()[position][0]);
    return;
  }
  const auto scores = scores_.accessor<float, 2>()[position];
  out.set_label(classes_[predicted_classes_.accessor<int64_t, 1>()[position]]);
  for (int64_t i = 0; i < scores.size(0); ++i) out.add_scores(scores[i]);
}

}  // namespace cleave
