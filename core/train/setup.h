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

// Activations that the leader has received once, and then trains on without their partner. Each
// list is empty, or has an entry for each partner, which is undefined for one that sends them as
// usual.
struct StoredCuts {
  std::vector<at::Tensor> train;
  std::vector<at::Tensor> validation;
  std::vector<at::Tensor> test;
};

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
  // Leader only.
  StoredCuts stored;
  // It has prepared the inputs, and runs the bottom model's steps.
  std::shared_ptr<BottomRunner> runner = LocalRunner();
};

// TrainingSession's `key`, at a party with that secret.
Key ModelKey(const Key& secret, int64_t seed, Level level);

using Noted = std::function<void(const std::string& note)>;

// Gives the session's part its bottom model, as it is before the first step. The session needs its
// `train_input`.
absl::Status BuildBottom(const PartyBlock& block, const TrainSettings& settings,
                         Preprocessing preprocessing, const WarmStart& start, const Noted& noted,
                         TrainingSession& own);

// A session that has no model yet. `level` is that of a partner's grant.
TrainingSession EmptySession(int64_t seed, const TrainSettings& settings, Level level,
                             const Split& split, const TrainContext& context);

// Preprocesses each side of the split.
absl::Status PrepareInputs(const Preprocessing& preprocessing, const Protection& protection,
                           const PartyData& data, const Split& split, Reporter& reporter,
                           TrainingSession& own);

// Call it once the split has been sent. `members` are those of the main model, and give the widths
// of absent partners.
absl::StatusOr<TrainingSession> LeadSetup(Links partners, const Job& job, const PartyData& data,
                                          const Split& split, std::span<const Member> members,
                                          const TrainContext& context);

absl::StatusOr<TrainingSession> PartnerSetup(Link& leader, const Assignment& assignment,
                                             const PartyData& data, const Split& split,
                                             const TrainContext& context);

}  // namespace cleave
