// Converts a model's scores to the admin API's Prediction messages.
#pragma once

#include <string>
#include <vector>

#include "cleave/v1/admin.pb.h"
#include "core/part/part.h"

namespace cleave {

// As PredictResponse.score_names.
google::protobuf::RepeatedPtrField<std::string> ScoreNames(const Top& top);

class ScoredRows {
 public:
  // `scores` are what Top::Scores gives.
  ScoredRows(const Top& top, at::Tensor scores);

  // Sets the prediction and the scores.
  void Fill(int64_t row, v1::Prediction& out) const;

 private:
  std::vector<std::string> classes_;
  at::Tensor scores_;
  at::Tensor predicted_;
};

}  // namespace cleave
