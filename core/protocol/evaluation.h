// A model's scores, judged in the terms of the job's record and of the admin API.
#pragma once

#include "cleave/v1/admin.pb.h"
#include "core/data/labels.h"
#include "core/protocol/predict.h"
#include "core/protocol/round.h"
#include "core/protocol/sides.h"

namespace cleave {

// All that needs no further model. `labels` are the validation rows'.
v1::Findings FindingsOf(const Trained& trained, const at::Tensor& labels);

// `findings` and `sides` are the job's. INVALID_ARGUMENT: no row that was scored has a label.
absl::StatusOr<v1::EvaluateResponse> Evaluate(const Top& top, const Predictions& predictions,
                                              const Labels& labels, const v1::Findings& findings,
                                              const EarlierSides& sides);

}  // namespace cleave
