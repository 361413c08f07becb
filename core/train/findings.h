// How good a trained model is, in the terms of the job's record.
#pragma once

#include "cleave/v1/job.pb.h"
#include "core/train/fit.h"

namespace cleave {

// All that needs no further model. `labels` are the validation rows'.
v1::Findings FindingsOf(const Trained& trained, const at::Tensor& labels);

// Adds nothing for a regression, or for over 100 classes.
void AddConfusion(const Top& top, const at::Tensor& scores, const at::Tensor& labels,
                  google::protobuf::RepeatedPtrField<v1::ConfusionRow>& out);
void AddDeciles(const at::Tensor& scores, const at::Tensor& labels,
                google::protobuf::RepeatedPtrField<v1::Decile>& deciles);

}  // namespace cleave
