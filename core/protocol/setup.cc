#include "core/protocol/setup.h"

#include <algorithm>
#include <utility>

#include "core/base/limits.h"
#include "core/base/status.h"
#include "core/job/plan.h"
#include "core/protocol/align.h"
#include "core/protocol/frames.h"
#include "core/protocol/opening.h"
#include "core/protocol/scoring.h"

namespace cleave {
namespace {

AlignProgress ReportAlignment(Reporter& reporter) {
  return [&reporter](int64_t done, int64_t total) {
    v1::Progress progress;
    progress.set_done(done);
    progress.set_total(total);
    reporter.Advance(v1::JOB_STATE_ALIGNING, progress);
  };
}

void ReportRows(Reporter& reporter, const Dataset& dataset, const Split& split,
                std::span<const v1::Overlap> overlaps) {
  v1::Rows rows;
  rows.set_own(dataset.table().rows());
  rows.set_train(std::ssize(split.train));
  rows.set_validation(std::ssize(split.validation));
  rows.set_matched(rows.train() + rows.validation());
  rows.mutable_overlaps()->Assign(overlaps.begin(), overlaps.end());
  reporter.Aligned(rows);
}

int64_t LargestBatch(const Schedule& schedule) {
  return std::max(schedule.batch_rows(), kScoringBatchRows);
}

// Checks its size for the job's batches, then builds it from the start that the context gives.
// `name` is its name in the part. `steps` is the longest that a sequence can be.
absl::StatusOr<Model> BuildModel(const std::string& name, ModelDefinition definition, int64_t steps,
                                 const Prepared& own, const TrainContext& context) {
  ABSL_RETURN_IF_ERROR(CheckBatchSize(definition, steps, LargestBatch(own.schedule)));
  definition.horizon = {own.schedule.steps_per_epoch(), own.schedule.steps()};
  std::vector<std::string> notes;
  absl::StatusOr<Model> model =
      context.start.Build(name, std::move(definition), own.key.Fold(name + " weights"), notes);
  for (const std::string& note : notes) context.reporter.Note(note);
  return model;
}

// What both roles do once they know the split.
absl::StatusOr<Prepared> PrepareBottom(int64_t seed, const TrainSettings& settings,
                                       const PartyBlock& block, const PartyData& data, Split split,
                                       const TrainContext& context) {
  const Schedule schedule(seed, settings, std::ssize(split.train));
  Prepared own = {std::move(split), schedule, context.secret.Fold(seed), {context.job_id}};
  if (block.bottom.is_null()) return own;

  std::vector<std::string> notes;
  ABSL_ASSIGN_OR_RETURN(Preprocessing preprocessing,
                        context.start.PreprocessingFor(block, data, own.split.train, notes));
  for (const std::string& note : notes) context.reporter.Note(note);
  ABSL_ASSIGN_OR_RETURN(own.train_input, preprocessing.Apply(data.dataset, own.split.train));
  ABSL_ASSIGN_OR_RETURN(own.validation_input,
                        preprocessing.Apply(data.dataset, own.split.validation));
  const Spec input = block.form.SpecFor(preprocessing.width());
  ABSL_RETURN_IF_ERROR(Shareable(PlanBottom(block, settings, input).status()));
  ABSL_ASSIGN_OR_RETURN(Model model,
                        Shareable(BuildModel("bottom", BottomDefinition(block, settings, input),
                                             own.train_input.tensor.size(1), own, context)));
  own.part.bottom = {std::move(preprocessing), std::move(model)};
  return own;
}

int64_t CutWidth(const Part& part) {
  return part.bottom ? OutputWidth(part.bottom->model.network()).value() : 0;
}

absl::StatusOr<Top> PrepareTop(Links partners, const Job& job, const Labels& labels,
                               const Prepared& own, const TrainContext& context) {
  std::vector<Member> members;
  std::vector<int64_t> widths;
  auto partner = partners.begin();
  for (const PartyBlock& block : job.parties) {
    int64_t width = CutWidth(own.part);
    if (!block.label) {
      ABSL_ASSIGN_OR_RETURN(width, AwaitNumber(**partner++, Frame::kCutWidth, 1, kMaxElements));
    }
    members.push_back({block.name, block.dataset, width});
    widths.push_back(width);
  }
  ABSL_ASSIGN_OR_RETURN(const LeaderPlan plan, PlanLeader(job, widths));
  ABSL_RETURN_IF_ERROR(CheckFit(job.task, plan.top, job.loss, std::ssize(labels.classes)));
  std::optional<Model> interactive;
  if (plan.interactive) {
    ABSL_ASSIGN_OR_RETURN(
        interactive,
        BuildModel("merge", MergeDefinition(job, plan.interactive->input()), 1, own, context));
  }
  ABSL_ASSIGN_OR_RETURN(Model model,
                        BuildModel("top", TopDefinition(job, plan.top.input()), 1, own, context));
  return Top{job.task,   labels.classes,         job.merge,       std::move(members),
             job.leader, std::move(interactive), std::move(model)};
}

absl::Status InviteToTrain(Links partners, const Job& job, const TrainContext& context) {
  std::vector<v1::Invitation> invitations;
  for (size_t i = 0; i < job.parties.size(); ++i) {
    if (i == job.leader) continue;
    v1::Invitation& invitation = invitations.emplace_back();
    invitation.set_job_id(context.job_id);
    invitation.mutable_train()->set_assignment(EncodeAssignment(AssignmentOf(job, i)));
    if (context.start.earlier)
      invitation.mutable_train()->set_from_job_id(context.start.earlier->job_id);
  }
  ABSL_RETURN_IF_ERROR(Invite(context.self, partners, invitations));
  ABSL_ASSIGN_OR_RETURN(
      const std::vector<v1::Admission> admissions,
      AwaitAdmissions(partners, [&](const std::string& partner) {
        context.reporter.Note(absl::StrCat("The owner of ", partner, " has to approve this job."));
        context.reporter.Advance(v1::JOB_STATE_WAITING, {});
      }));
  for (size_t i = 0; i < partners.size(); ++i) {
    const std::string& name = partners[i]->peer();
    if (admissions[i].own_bottom())
      context.reporter.Note(name + " uses its own bottom model, not the job's.");
    if (admissions[i].own_optimizer())
      context.reporter.Note(name + " uses its own optimizer, not the job's.");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Prepared> LeadSetup(Links partners, const Job& job, const PartyData& data,
                                   const TrainContext& context) {
  ABSL_RETURN_IF_ERROR(InviteToTrain(partners, job, context));
  ABSL_ASSIGN_OR_RETURN(
      const Alignment alignment,
      LeadAlignment(partners, data.dataset, data.usable, ReportAlignment(context.reporter)));
  ABSL_ASSIGN_OR_RETURN(const std::vector<bool> held_out,
                        DrawValidationRows(job.seed, job.train.validation, data.dataset,
                                           alignment.rows, context.start.split));
  for (Link* partner : partners) {
    ABSL_RETURN_IF_ERROR(SendBits(*partner, Frame::kValidationRows, held_out));
  }
  Split split = SplitRows(alignment.rows, held_out);
  ReportRows(context.reporter, data.dataset, split, alignment.overlaps);

  ABSL_ASSIGN_OR_RETURN(Prepared own, PrepareBottom(job.seed, job.train, job.parties[job.leader],
                                                    data, std::move(split), context));
  ABSL_ASSIGN_OR_RETURN(own.part.top, PrepareTop(partners, job, data.labels, own, context));
  return own;
}

absl::StatusOr<Prepared> PartnerSetup(Link& leader, const Assignment& assignment,
                                      const PartyData& data, const TrainContext& context) {
  ABSL_ASSIGN_OR_RETURN(const Rows rows, PartnerAlignment(leader, data.dataset, data.usable,
                                                          ReportAlignment(context.reporter)));
  ABSL_ASSIGN_OR_RETURN(const std::vector<bool> held_out,
                        AwaitBits(leader, Frame::kValidationRows, rows.size()));
  Split split = SplitRows(rows, held_out);
  if (split.train.empty()) return Violation(leader, "a split without training rows");
  ReportRows(context.reporter, data.dataset, split, {});

  ABSL_ASSIGN_OR_RETURN(Prepared own,
                        PrepareBottom(assignment.seed, assignment.train, assignment.block, data,
                                      std::move(split), context));
  if (context.admit)
    ABSL_RETURN_IF_ERROR(context.admit(own.split, own.part.bottom.value().model.network()));
  ABSL_RETURN_IF_ERROR(SendNumber(leader, Frame::kCutWidth, CutWidth(own.part)));
  return own;
}

}  // namespace cleave
