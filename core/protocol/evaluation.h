// A model's scores, judged in the terms of the job's record and of the admin API.
#pragma once

#include "cleave/v1/admin.pb.h"
#include "core/data/labels.h"
#include "core/protocol/predict.h"
#include "core/protocol/sides.h"

namespace cleave {

// Keeps how `scores` are spread, to measure drift by.
void RecordScores(const at::Tensor& scores, v1::Findings& findings);

// Adds nothing for a regression, or for over 100 classes.
void AddConfusion(const Top& top, const at::Tensor& scores, const at::Tensor& labels,
                  google::protobuf::RepeatedPtrField<v1::ConfusionRow>& out);

// `findings` and `sides` are the job's. INVALID_ARGUMENT: no row that was scored has a label.
absl::StatusOr<v1::EvaluateResponse> Evaluate(const Top& top, const Predictions& predictions,
                                              const Labels& labels, const v1::Findings& findings,
                                              const EarlierSides& sides);

}  // namespace cleave
