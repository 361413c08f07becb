#include "core/metrics/calibration.h"

#include <utility>

#include "ATen/ops/cat.h"
#include "ATen/ops/full.h"
#include "ATen/ops/linalg_solve.h"
#include "ATen/ops/tensor.h"
#include "ATen/ops/zeros.h"

namespace cleave {
namespace {

// The negative log-posterior of a calibration. Its parameters are the shifts, then the slope
// less 1.
class CalibrationLoss {
 public:
  CalibrationLoss(at::Tensor log_probabilities, const at::Tensor& labels)
      : inputs_(std::move(log_probabilities)),
        labels_(labels.to(at::kLong).unsqueeze(1)),
        classes_(inputs_.size(1)),
        precision_(at::full({classes_ + 1}, 0.01, at::kDouble)) {
    precision_[classes_].fill_(1);
  }

  Calibration Unpack(const at::Tensor& parameters) const {
    const auto* const values = parameters.const_data_ptr<double>();
    return {1 + values[classes_], {values, values + classes_}};
  }

  double At(const at::Tensor& parameters) const {
    return precision_.mul(parameters.square()).sum().item<double>() / 2 -
           Unpack(parameters).Apply(inputs_).gather(1, labels_).sum().item<double>();
  }

  at::Tensor NewtonStep(const at::Tensor& parameters) const {
    const at::Tensor p = Unpack(parameters).Apply(inputs_).exp();
    const at::Tensor residuals = p.scatter(1, labels_, p.gather(1, labels_).sub(1));
    const at::Tensor centred = inputs_.sub(p.mul(inputs_).sum(1, true));
    const at::Tensor gradient = at::cat({residuals.sum(0), residuals.mul(inputs_).sum().view(1)});
    const at::Tensor mixed = p.mul(centred).sum(0);
    const at::Tensor hessian =
        at::cat({at::cat({p.sum(0).diag().sub(p.t().mm(p)), mixed.unsqueeze(1)}, 1),
                 at::cat({mixed, p.mul(centred.square()).sum().view(1)}).unsqueeze(0)});
    return at::linalg_solve(hessian.add(precision_.diag()),
                            gradient.addcmul(precision_, parameters))
        .neg();
  }

 private:
  at::Tensor inputs_;
  at::Tensor labels_;
  int64_t classes_;
  at::Tensor precision_;
};

}  // namespace

Calibration Calibration::Fit(const at::Tensor& log_probabilities, const at::Tensor& labels) {
  const CalibrationLoss loss(log_probabilities, labels);
  at::Tensor parameters = at::zeros({log_probabilities.size(1) + 1}, at::kDouble);
  double least = loss.At(parameters);
  at::Tensor step = loss.NewtonStep(parameters);
  for (int tries = 0; tries < 100 && step.abs().max().item<double>() > 1e-7; ++tries) {
    const at::Tensor next = parameters.add(step);
    const double value = loss.At(next);
    if (value < least && loss.Unpack(next).slope > 0) {
      parameters = next;
      least = value;
      step = loss.NewtonStep(parameters);
    } else {
      step = step.div(2);
    }
  }
  return loss.Unpack(parameters);
}

at::Tensor Calibration::Apply(const at::Tensor& log_probabilities) const {
  return log_probabilities.mul(slope).add(at::tensor(shifts, at::kDouble)).log_softmax(1);
}

}  // namespace cleave
