// A model's scores, judged in the terms of the job's record and of the admin API.
#pragma once

#include "cleave/v1/admin.pb.h"
#include "core/data/preprocess/labels.h"
#include "core/serving/predict.h"
#include "core/train/split/saved_split.h"

namespace cleave {

// `findings` and `sides` are the job's. INVALID_ARGUMENT: no row that was scored has a label.
absl::StatusOr<v1::EvaluateResponse> Evaluate(const Top& top, const Predictions& predictions,
                                              const Labels& labels, const v1::Findings& findings,
                                              const SavedSplit& sides);

}  // namespace cleave
