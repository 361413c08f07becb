// The first phase of a job, in which every party finds its common rows. It aligns the training
// datasets, and the validation datasets if there are any.
#pragma once

#include <optional>

#include "core/align/align.h"
#include "core/job/assignment.h"
#include "core/train/context.h"

namespace cleave {

struct Matching {
  const Alignment& held_out() const { return validation ? *validation : training; }

  // For the job's record. `split` is empty if the job only aligns.
  v1::Rows Counts(const Split& split) const;

  Alignment training;
  std::optional<Alignment> validation;
};

absl::StatusOr<Matching> LeadMatching(Links partners, const Job& job, const PartyData& data,
                                      const TrainContext& context);

absl::StatusOr<Matching> PartnerMatching(Link& leader, const PartyData& data,
                                         const TrainContext& context);

}  // namespace cleave
