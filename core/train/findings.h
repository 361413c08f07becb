// Evaluates a trained model for the job's record: confusion matrix, deciles, ROC curve and so on.
#pragma once

#include "cleave/v1/job.pb.h"
#include "core/train/fit.h"

namespace cleave {

// The findings that need no extra model to be trained. `labels` are those of the validation rows.
v1::Findings FindingsOf(const Trained& trained, const at::Tensor& labels);

// Adds nothing for a regression, or for over 100 classes.
void AddConfusion(const Top& top, const at::Tensor& scores, const at::Tensor& labels,
                  google::protobuf::RepeatedPtrField<v1::ConfusionRow>& out);
void AddDeciles(const at::Tensor& scores, const at::Tensor& labels,
                google::protobuf::RepeatedPtrField<v1::Decile>& deciles);

}  // namespace cleave
