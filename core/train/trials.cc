#include "core/train/trials.h"

#include <vector>

#include "core/base/status.h"
#include "core/metrics/gain.h"

namespace cleave {

absl::Status Trials::CrossValidate(std::span<const Split> folds, v1::Findings& findings) {
  for (const Split& split : folds) {
    const std::string name = absl::StrCat("fold ", findings.folds_size() + 1, " of ", folds.size());
    TrialReporter reporter(context, name);
    ABSL_ASSIGN_OR_RETURN(
        const Trained trained,
        At(name, LeadFit(partners, job, data, matching, split, {}, reporter.Context(++rounds))));
    v1::Fold& fold = *findings.add_folds();
    fold.set_rows(std::ssize(split.test));
    AddMetrics(
        Quality(job.task, trained.test_scores, data.labels.Gather(split.test), job.threshold),
        *fold.mutable_metrics());
  }
  return absl::OkStatus();
}

absl::Status Trials::Compare(const Split& split, const Trained& joint, v1::Findings& findings) {
  // If early stopping does not use the validation rows, they serve as the test rows, and are scored
  // only once.
  const bool shared = split.test.empty();
  const Split trial = shared ? Split{split.train, {}, split.validation} : split;
  const at::Tensor& joint_scores = shared ? joint.validation_scores : joint.test_scores;
  const at::Tensor labels = data.held_out().labels.Gather(trial.test);
  const std::vector<int64_t> groups = GroupNumbers(data.held_out(), trial.test);
  v1::Comparison& comparison = *findings.mutable_comparison();
  comparison.set_metric(MetricNames(job.task)[0]);
  comparison.set_rows(std::ssize(trial.test));

  const auto measure = [&](Links present, const std::string& name, v1::Gain& out) -> absl::Status {
    TrialReporter reporter(context, name);
    ABSL_ASSIGN_OR_RETURN(
        const Trained trained,
        At(name, LeadFit(present, job, data, matching, trial, joint.part.top.value().members,
                         reporter.Context(++rounds))));
    const Gain gain = BootstrapGain(job.task, joint_scores, trained.test_scores, labels, groups,
                                    Key(job.seed).Fold("bootstrap"))
                          .value();
    comparison.set_joint(gain.with);
    out.set_without(gain.without);
    out.set_gain(gain.gain);
    out.set_low(gain.low);
    out.set_high(gain.high);
    return absl::OkStatus();
  };
  ABSL_RETURN_IF_ERROR(measure(std::vector<Link*>(partners.size()), context.self + " alone",
                               *comparison.mutable_overall()));
  // Without one partner, the others' masks would not cancel.
  for (size_t i = 0; i < partners.size() && !job.encryption.traits().sums_partners; ++i) {
    v1::Gain& gain = *comparison.add_partners() = comparison.overall();
    gain.set_party(partners[i]->peer());
    if (partners.size() == 1) break;
    std::vector<Link*> others(partners.begin(), partners.end());
    others[i] = nullptr;
    ABSL_RETURN_IF_ERROR(measure(others, "without " + gain.party(), gain));
  }
  return absl::OkStatus();
}

}  // namespace cleave
