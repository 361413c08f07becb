#include "core/train/trials/trial_reporter.h"

namespace cleave {

TrainContext TrialReporter::Context(int64_t round, const WarmStart* start) {
  return {job_.self,
          job_.job_id,
          job_.secret,
          *this,
          job_.checkpoints,
          job_.alignments,
          job_.stop,
          start ? *start : job_.start,
          job_.admit,
          job_.checkpoint_interval,
          job_.notary,
          job_.spend,
          round,
          job_.ledger,
          job_.workers};
}

void TrialReporter::Advance(v1::JobState state, const v1::Progress& progress) {
  v1::Progress named = progress;
  (kind_ == Kind::kTrial ? *named.mutable_trial() : *named.mutable_phase()) = name_;
  job_.reporter.Advance(state, named);
}

}  // namespace cleave
