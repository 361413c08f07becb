// Everything between a split and the first training step: each party fits its preprocessing and
// builds its models, and partners say how wide their cuts are. Bad input that takes the split to
// notice is found here.
#pragma once

#include <span>

#include "core/channel/cut_channel.h"
#include "core/job/assignment.h"
#include "core/link/link.h"
#include "core/train/context.h"
#include "core/train/pipeline.h"
#include "core/train/schedule.h"
#include "core/train/split/split.h"

namespace cleave {

// A party that is ready to train one model.
struct TrainingSession {
  Schedule schedule;
  // This party's secret key for the job.
  Key key;
  // That for noise, which no other job or model repeats.
  Key noise;
  // A partner's has a bottom, and the leader's has a top.
  Part part;
  // For each list of the split. Empty if there is no bottom model.
  Input train_input;
  Input validation_input;
  Input test_input;
  PipelineConfig pace;
  // The leader has the first, and a partner the second.
  std::unique_ptr<CutReceiver> receiver;
  std::unique_ptr<CutSender> sender;
};

// Call it once the split has been sent. `members` are those of the job's own model, for the widths
// of absent partners.
absl::StatusOr<TrainingSession> LeadSetup(Links partners, const Job& job, const PartyData& data,
                                          const Split& split, std::span<const Member> members,
                                          const TrainContext& context);

absl::StatusOr<TrainingSession> PartnerSetup(Link& leader, const Assignment& assignment,
                                             const PartyData& data, const Split& split,
                                             const TrainContext& context);

}  // namespace cleave
