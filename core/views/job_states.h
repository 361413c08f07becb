// Says which jobs an owner has to look at, and which have made a model.
#pragma once

#include <algorithm>

#include "cleave/v1/job.pb.h"

namespace cleave {

// Whether the job, or a use of its model, waits for this party's owner to approve or reject it.
inline bool AwaitsDecision(const v1::Job& job) {
  return (job.role() == v1::ROLE_PARTNER && job.hold().approval()) ||
         (!job.deleted() && !std::ranges::all_of(job.uses(), &v1::ModelUse::has_approved));
}

// Whether it awaits a decision or is paused, or this party's data has drifted from its model.
inline bool NeedsAttention(const v1::Job& job) {
  return AwaitsDecision(job) || job.state() == v1::JOB_STATE_PAUSED ||
         (job.has_data_drift() && !job.deleted());
}

inline bool MadeModel(const v1::Job& job) {
  return job.state() == v1::JOB_STATE_DONE && !job.align_only();
}

}  // namespace cleave
