// How well a leader could rebuild a partner's columns, worked out by the partner alone before a job
// begins. It runs the attack of the leakage test.
#pragma once

#include "cleave/v1/job.pb.h"
#include "core/job/assignment.h"
#include "core/part/warm_start.h"

namespace cleave {

// The attacker sees the activations of the model as it starts, with any noise. For a scorecard,
// whose points are not known yet, it sees each column's own bin: all that a scorecard aimed at that
// column tells of it. That is done for the first 100 columns. The worst column comes first.
absl::StatusOr<v1::Leakage> EstimateColumnLeakage(const Assignment& assignment,
                                                  const PartyData& data, const WarmStart& start,
                                                  const Key& secret);

}  // namespace cleave
