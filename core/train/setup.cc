#include "core/train/setup.h"

#include <algorithm>
#include <utility>

#include "core/base/limits.h"
#include "core/base/status.h"
#include "core/channel/channel.h"
#include "core/job/plan.h"
#include "core/link/frames.h"
#include "core/train/inference.h"
#include "core/train/supervision.h"

namespace cleave {
namespace {

int64_t LargestBatch(const Schedule& schedule) {
  return std::max(schedule.batch_rows(), kScoringBatchRows);
}

// Checks the model's size for the job's batches, then builds it, with any warm start. `name` is its
// name in the part. `steps` is the longest that a sequence can be.
absl::StatusOr<Model> BuildModel(const std::string& name, ModelDefinition definition, int64_t steps,
                                 const TrainingSession& own, const WarmStart& start,
                                 const Noted& noted) {
  ABSL_RETURN_IF_ERROR(CheckBatchSize(definition, steps, LargestBatch(own.schedule)));
  definition.horizon = {own.schedule.steps_per_epoch(), own.schedule.steps()};
  std::vector<std::string> notes;
  absl::StatusOr<Model> model =
      start.Build(name, std::move(definition), own.key.Fold(name + " weights"), notes);
  for (const std::string& note : notes) noted(note);
  return model;
}

Noted NotesTo(Reporter& reporter) { return std::bind_front(&Reporter::Note, &reporter); }

// What both roles do once they know the split.
absl::StatusOr<TrainingSession> PrepareBottom(int64_t seed, const TrainSettings& settings,
                                              const PartyBlock& block, const PartyData& data,
                                              const Split& split, const TrainContext& context) {
  TrainingSession own = EmptySession(seed, settings, block.level, split, context);
  if (block.bottom.is_null()) return own;
  if (context.workers) own.runner = context.workers;

  std::vector<std::string> notes;
  const PartyData& all = data.sample != nullptr ? *data.sample : data;
  ABSL_ASSIGN_OR_RETURN(Preprocessing preprocessing,
                        block.preprocesses_all_rows
                            ? context.start.PreprocessingFor(block, all, all.usable(), notes)
                            : context.start.PreprocessingFor(block, data, split.train, notes));
  for (const std::string& note : notes) context.reporter.Note(note);
  ABSL_RETURN_IF_ERROR(
      PrepareInputs(preprocessing, block.protect, data, split, context.reporter, own));
  ReturnFreedMemory();
  ABSL_RETURN_IF_ERROR(BuildBottom(block, settings, std::move(preprocessing), context.start,
                                   NotesTo(context.reporter), own));
  return own;
}

int64_t CutWidth(const Part& part) { return part.bottom ? part.bottom->width() : 0; }

absl::StatusOr<std::vector<Member>> AwaitMembers(Links partners, const Job& job, const Part& own,
                                                 std::span<const Member> known) {
  std::vector<Member> members;
  auto partner = partners.begin();
  for (const PartyBlock& block : job.parties) {
    int64_t width = CutWidth(own);
    if (!block.label) {
      Link* const link = *partner++;
      ABSL_ASSIGN_OR_RETURN(width, link ? AwaitNumber(*link, Frame::kCutWidth, 1, kMaxElements)
                                        : known[members.size()].cut_width);
    }
    members.push_back({block.name, block.dataset, width, block.events});
  }
  return members;
}

// Under Paillier, the merge model does not hold the partners' weights: their activations arrive
// already multiplied by them.
ModelDefinition OwnMerge(const Job& job, std::span<const Member> members, const Spec& cuts) {
  ModelDefinition merge = MergeDefinition(job, cuts);
  if (!job.encryption.traits().shares_weights) return merge;
  Shape mapped_from;
  for (size_t i = 0; i < members.size(); ++i) {
    if (members[i].cut_width == 0) continue;
    if (i != job.leader) merge.input.items[mapped_from.size()].shape[1] = job.encryption.out_dim;
    mapped_from.push_back(i == job.leader ? 0 : members[i].cut_width);
  }
  merge.layers["mapped_from"] = mapped_from;
  return merge;
}

std::optional<std::pair<double, double>> LabelRange(const Job& job, const Labels& labels,
                                                    const Rows& rows) {
  if (job.task != Task::kRegression || !job.automatic_top) return std::nullopt;
  const auto [lowest, highest] =
      std::ranges::minmax(rows, {}, [&](int64_t row) { return labels.values[row]; });
  return std::pair(labels.values[lowest], labels.values[highest]);
}

absl::StatusOr<Top> PrepareTop(std::vector<Member> members, const Job& job, const Labels& labels,
                               const Rows& rows, const TrainingSession& own,
                               const TrainContext& context) {
  std::vector<int64_t> widths(members.size());
  std::ranges::transform(members, widths.begin(), &Member::cut_width);
  ABSL_ASSIGN_OR_RETURN(const LeaderPlan plan, PlanLeader(job, widths));
  ABSL_RETURN_IF_ERROR(CheckFit(job.task, plan.top, job.loss, std::ssize(labels.classes)));
  std::optional<Model> interactive;
  if (plan.interactive) {
    ABSL_ASSIGN_OR_RETURN(
        interactive, BuildModel("merge", OwnMerge(job, members, plan.interactive->input()), 1, own,
                                context.start, NotesTo(context.reporter)));
  }
  ABSL_ASSIGN_OR_RETURN(Model model, BuildModel("top", TopDefinition(job, plan.top.input()), 1, own,
                                                context.start, NotesTo(context.reporter)));
  return Top{.task = job.task,
             .classes = labels.classes,
             .merge = job.merge,
             .members = std::move(members),
             .leader = job.leader,
             .interactive = std::move(interactive),
             .model = std::move(model),
             .label = job.parties[job.leader].label.value(),
             .label_scaling = context.start.LabelScaling().value_or(
                 FitLabelScaling(job, plan.top, labels, rows)),
             .threshold = job.threshold,
             .party_dropout = job.party_dropout,
             .label_range = LabelRange(job, labels, rows),
             .as_of = job.parties[job.leader].as_of};
}

}  // namespace

Key ModelKey(const Key& secret, int64_t seed, Level level) {
  // A leader that could choose the seed would get a new projection of the columns with each one.
  return level == Level::kOpen ? secret.Fold(seed) : secret.Fold("own model");
}

absl::Status BuildBottom(const PartyBlock& block, const TrainSettings& settings,
                         Preprocessing preprocessing, const WarmStart& start, const Noted& noted,
                         TrainingSession& own) {
  const Spec input = block.form.SpecFor(preprocessing.width());
  ABSL_RETURN_IF_ERROR(Shareable(PlanBottom(block, settings, input).status()));
  const ModelDefinition definition = BottomDefinition(block, settings, input);
  ABSL_ASSIGN_OR_RETURN(
      Model model,
      Shareable(BuildModel("bottom", definition, own.train_input.steps(), own, start, noted)));
  std::optional<Model> embeddings;
  if (const std::optional<ModelDefinition> lookup =
          EmbeddingsDefinition(preprocessing, definition)) {
    ABSL_ASSIGN_OR_RETURN(embeddings,
                          Shareable(BuildModel("input", *lookup, 1, own, start, noted)));
  }
  own.part.bottom = {std::move(preprocessing), std::move(embeddings), std::move(model),
                     block.protect};
  return absl::OkStatus();
}

TrainingSession EmptySession(int64_t seed, const TrainSettings& settings, Level level,
                             const Split& split, const TrainContext& context) {
  return {Schedule(seed, settings, std::ssize(split.train)),
          ModelKey(context.secret, seed, level),
          context.secret.Fold("noise").Fold(context.job_id).Fold(context.round),
          {.job_id = context.job_id, .level = level}};
}

absl::Status PrepareInputs(const Preprocessing& preprocessing, const Protection& protection,
                           const PartyData& data, const Split& split, Reporter& reporter,
                           TrainingSession& own) {
  const Dataset& held_out = data.held_out().dataset;
  for (const std::string& note : preprocessing.NotesOn(data.dataset)) reporter.Note(note);
  for (const std::string& note : preprocessing.NotesOn(held_out)) {
    if (held_out.name() == data.dataset.name()) break;
    reporter.Note(absl::StrCat("In ", held_out.name(), ": ", note));
  }
  const BadRow bad =
      BadRowsUnder(protection, [&](const std::string& note) { reporter.Note(note); });
  ABSL_ASSIGN_OR_RETURN(own.train_input,
                        own.runner->Prepare(preprocessing, data.dataset, split.train, bad));
  ABSL_ASSIGN_OR_RETURN(own.validation_input,
                        own.runner->Prepare(preprocessing, held_out, split.validation, bad));
  ABSL_ASSIGN_OR_RETURN(own.test_input,
                        own.runner->Prepare(preprocessing, held_out, split.test, bad));
  return absl::OkStatus();
}

absl::StatusOr<TrainingSession> LeadSetup(Links partners, const Job& job, const PartyData& data,
                                          const Split& split, std::span<const Member> members,
                                          const TrainContext& context) {
  ABSL_ASSIGN_OR_RETURN(
      TrainingSession own,
      PrepareBottom(job.seed, job.train, job.parties[job.leader], data, split, context));
  ABSL_ASSIGN_OR_RETURN(std::vector<Member> all, AwaitMembers(partners, job, own.part, members));
  ABSL_ASSIGN_OR_RETURN(own.part.top,
                        PrepareTop(std::move(all), job, data.labels, split.train, own, context));
  own.part.encryption = job.encryption;
  const Channel& channel = ChannelFor(job.encryption);
  ABSL_ASSIGN_OR_RETURN(own.receiver,
                        channel.OpenReceiver(partners, own.part, LargestBatch(own.schedule)));
  ABSL_RETURN_IF_ERROR(channel.LeadMergeWeights(partners, context.start.earlier, own.part));
  ABSL_ASSIGN_OR_RETURN(own.pace, LeadPipelineSetup(partners, job.train.exchange, own, context));
  return own;
}

absl::StatusOr<TrainingSession> PartnerSetup(Link& leader, const Assignment& assignment,
                                             const PartyData& data, const Split& split,
                                             const TrainContext& context) {
  ABSL_ASSIGN_OR_RETURN(TrainingSession own, PrepareBottom(assignment.seed, assignment.train,
                                                           assignment.block, data, split, context));
  if (context.admit) ABSL_RETURN_IF_ERROR(context.admit(split, own.part.bottom.value()));
  ABSL_RETURN_IF_ERROR(SendNumber(leader, Frame::kCutWidth, CutWidth(own.part)));
  own.part.encryption = assignment.encryption;
  const Channel& channel = ChannelFor(assignment.encryption);
  ABSL_ASSIGN_OR_RETURN(
      own.sender, channel.OpenSender(leader, own.part, LargestBatch(own.schedule), context.notary));
  ABSL_RETURN_IF_ERROR(channel.PartnerMergeWeights(leader, context.self, context.start.earlier,
                                                   own.key.Fold("merge"), own.part));
  ABSL_ASSIGN_OR_RETURN(own.pace,
                        PartnerPipelineSetup(leader, assignment.train.exchange, own, context));
  return own;
}

}  // namespace cleave
