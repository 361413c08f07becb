#include "core/serving/scored_rows.h"

#include <utility>

namespace cleave {

google::protobuf::RepeatedPtrField<std::string> ScoreNames(const Top& top) {
  google::protobuf::RepeatedPtrField<std::string> names;
  if (top.task == Task::kBinary) {
    names.Add("score");
  } else {
    for (const std::string& name : top.classes) names.Add("score_" + name);
  }
  return names;
}

ScoredRows::ScoredRows(const Top& top, at::Tensor scores)
    : classes_(top.classes),
      scores_(std::move(scores)),
      predicted_(PredictedClasses(scores_, top.threshold)) {}

void ScoredRows::Fill(int64_t row, v1::Prediction& out) const {
  if (classes_.empty()) {
    out.set_value(scores_.accessor<double, 2>()[row][0]);
    return;
  }
  const auto scores = scores_.accessor<float, 2>()[row];
  out.set_label(classes_[predicted_.accessor<int64_t, 1>()[row]]);
  for (int64_t i = 0; i < scores.size(0); ++i) out.add_scores(scores[i]);
}

}  // namespace cleave
