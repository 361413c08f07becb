// Evaluates a model's scores against labels, for the admin API's Evaluate call.
#pragma once

#include "cleave/v1/admin.pb.h"
#include "core/data/preprocess/labels.h"
#include "core/serving/predict.h"
#include "core/train/split/saved_split.h"

namespace cleave {

// `findings` and `saved_split` come from the job that trained the model.
// INVALID_ARGUMENT: no row that was scored has a label.
absl::StatusOr<v1::EvaluateResponse> Evaluate(const Top& top, const Predictions& predictions,
                                              const Labels& labels, const v1::Findings& findings,
                                              const SavedSplit& saved_split);

}  // namespace cleave
