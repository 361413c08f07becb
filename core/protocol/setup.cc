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

// What both roles do once they know the split.
absl::StatusOr<Prepared> PrepareBottom(int64_t seed, const TrainSettings& settings,
                                       const PartyBlock& block, const PartyData& data, Split split,
                                       const TrainContext& context) {
  const Schedule schedule(seed, settings, std::ssize(split.train));
  Prepared own = {std::move(split), schedule, context.secret.Fold(seed), {context.job_id}};
  if (block.bottom.is_null()) return own;

  std::vector<std::string> notes;
  ABSL_ASSIGN_OR_RETURN(
      Preprocessing preprocessing,
      Preprocessing::Fit(block.preprocess, data.dataset, data.features, own.split.train, notes));
  for (const std::string& note : notes) context.reporter.Note(note);
  ABSL_ASSIGN_OR_RETURN(Network network, Shareable(PlanBottom(block, preprocessing.width())));
  ABSL_RETURN_IF_ERROR(
      Shareable(CheckBatchSize(network, LargestBatch(schedule), block.place + ".bottom")));
  ABSL_ASSIGN_OR_RETURN(own.train_input, preprocessing.Apply(data.dataset, own.split.train));
  ABSL_ASSIGN_OR_RETURN(own.validation_input,
                        preprocessing.Apply(data.dataset, own.split.validation));
  own.part.bottom = {std::move(preprocessing), Model(std::move(network), block.optimizer,
                                                     std::nullopt, own.key.Fold("bottom weights"))};
  return own;
}

int64_t CutWidth(const Part& part) {
  return part.bottom ? part.bottom->model.network().output().back() : 0;
}

absl::StatusOr<Top> PrepareTop(Links partners, const Job& job, const Labels& labels,
                               const Prepared& own) {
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
  ABSL_ASSIGN_OR_RETURN(Network network, PlanTop(job, widths));
  ABSL_RETURN_IF_ERROR(CheckFit(job.task, network, job.loss, std::ssize(labels.classes)));
  ABSL_RETURN_IF_ERROR(CheckBatchSize(network, LargestBatch(own.schedule), "top"));
  Model model(std::move(network), job.parties[job.leader].optimizer, job.loss,
              own.key.Fold("top weights"));
  return Top{job.task, labels.classes, job.merge, std::move(members), job.leader, std::move(model)};
}

absl::Status InviteToTrain(Links partners, const Job& job, const TrainContext& context) {
  std::vector<v1::Invitation> invitations;
  for (size_t i = 0; i < job.parties.size(); ++i) {
    if (i == job.leader) continue;
    v1::Invitation& invitation = invitations.emplace_back();
    invitation.set_job_id(context.job_id);
    invitation.mutable_train()->set_assignment(EncodeAssignment(job, i));
  }
  return Invite(context.self, partners, invitations);
}

}  // namespace

absl::StatusOr<Prepared> LeadSetup(Links partners, const Job& job, const PartyData& data,
                                   const TrainContext& context) {
  ABSL_RETURN_IF_ERROR(InviteToTrain(partners, job, context));
  ABSL_ASSIGN_OR_RETURN(
      const Alignment alignment,
      LeadAlignment(partners, data.dataset, data.usable, ReportAlignment(context.reporter)));
  ABSL_ASSIGN_OR_RETURN(
      const std::vector<bool> held_out,
      DrawValidationRows(job.seed, job.train.validation, std::ssize(alignment.rows)));
  for (Link* partner : partners) {
    ABSL_RETURN_IF_ERROR(SendBits(*partner, Frame::kValidationRows, held_out));
  }
  Split split = SplitRows(alignment.rows, held_out);
  ReportRows(context.reporter, data.dataset, split, alignment.overlaps);

  ABSL_ASSIGN_OR_RETURN(Prepared own, PrepareBottom(job.seed, job.train, job.parties[job.leader],
                                                    data, std::move(split), context));
  ABSL_ASSIGN_OR_RETURN(own.part.top, PrepareTop(partners, job, data.labels, own));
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
  ABSL_RETURN_IF_ERROR(SendNumber(leader, Frame::kCutWidth, CutWidth(own.part)));
  return own;
}

}  // namespace cleave
