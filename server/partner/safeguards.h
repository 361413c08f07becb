// What a partner's own settings ask of a job's protections, beside its grants.
#pragma once

#include "core/job/assignment.h"
#include "core/part/part.h"
#include "core/party/folder.h"
#include "core/train/split/split.h"
#include "server/jobs/active_job.h"

namespace cleave {

// PERMISSION_DENIED: they are less than party.yaml requires, or the party has no card of one that
// it would share masks with.
absl::Status AdmitProtections(const PartyFolder& party, const Assignment& assignment);
// The same for a finished model.
absl::Status AdmitProtections(const PartyFolder& party, const Part& part);

// Whether a model with `cut_noise` has BatchNorm, whose statistics carry one row's values to other
// rows' activations. Its ε then cannot cover scoring, and the job gets a caution.
// PERMISSION_DENIED: it has, and party.yaml has a cut_epsilon.
absl::StatusOr<bool> CheckPoolsRows(const PartyFolder& party, const PartyBlock& block,
                                    const Network& bottom, ActiveJob& job);

// Records the privacy budget that a fit with `cut_noise` spends, before it sends activations.
// PERMISSION_DENIED: that would pass party.yaml's cut_epsilon, and nothing is spent.
absl::Status SpendBudget(const PartyFolder& party, const Assignment& assignment, int64_t round,
                         const Split& split, bool pools_rows, ActiveJob& job);

// What the job with that id would spend, if its leader lists each row once.
absl::StatusOr<v1::CutBudget> EstimateBudget(const PartyFolder& party, const Assignment& assignment,
                                             const std::string& job_id);

}  // namespace cleave
