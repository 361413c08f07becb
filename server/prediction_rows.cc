#include "server/prediction_rows.h"

#include <algorithm>
#include <utility>

namespace cleave {

PredictionRows::PredictionRows(Dataset dataset, const Top& top, const Predictions& predictions,
                               v1::SplitIds split)
    : dataset_(std::move(dataset)),
      classes_(top.classes),
      split_(std::move(split)),
      positions_(dataset_.table().rows(), kUnmatched),
      scores_(predictions.scores),
      predicted_classes_(PredictedClasses(scores_)) {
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
  out.set_status(position == kUnmatched ? v1::ROW_STATUS_UNMATCHED : v1::ROW_STATUS_OK);
  if (position == kUnmatched) return;

  // Both lists are in ascending order of id.
  const auto among = [&](const auto& ids) {
    return std::binary_search(ids.begin(), ids.end(), out.id());
  };
  if (among(split_.train())) out.set_split(v1::SPLIT_TRAIN);
  if (among(split_.validation())) out.set_split(v1::SPLIT_VALIDATION);

  const auto scores = scores_.accessor<float, 2>()[position];
  if (classes_.empty()) {
    out.set_value(scores[0]);
    return;
  }
  out.set_label(classes_[predicted_classes_.accessor<int64_t, 1>()[position]]);
  for (int64_t i = 0; i < scores.size(0); ++i) out.add_scores(scores[i]);
}

}  // namespace cleave
