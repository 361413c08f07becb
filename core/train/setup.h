// Everything between the split and the first training step: each party fits its preprocessing and
// builds its models, and partners send the width of their activations. Bad input that shows only
// once the split is known is reported here.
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

// One party's state for one fit.
struct TrainingSession {
  Schedule schedule;
  // This party's secret key for the job.
  Key key;
  // The secret key for noise. No other job or fit has the same one.
  Key noise;
  // At a partner it has a bottom model, and at the leader it has a top model.
  Part part;
  // The preprocessed rows of each side of the split. Empty if there is no bottom model.
  Input train_input;
  Input validation_input;
  Input test_input;
  // The pipeline's depth and the quantisation format.
  PipelineConfig pace;
  // This party's end of the cut channel: `receiver` at the leader, and `sender` at a partner.
  std::unique_ptr<CutReceiver> receiver;
  std::unique_ptr<CutSender> sender;
};

// Call it once the split has been sent. `members` are those of the main model, and give the widths
// of absent partners.
absl::StatusOr<TrainingSession> LeadSetup(Links partners, const Job& job, const PartyData& data,
                                          const Split& split, std::span<const Member> members,
                                          const TrainContext& context);

absl::StatusOr<TrainingSession> PartnerSetup(Link& leader, const Assignment& assignment,
                                             const PartyData& data, const Split& split,
                                             const TrainContext& context);

}  // namespace cleave
