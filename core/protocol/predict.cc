#include "core/protocol/predict.h"

#include <utility>
#include <vector>

#include "core/base/status.h"
#include "core/protocol/align.h"
#include "core/protocol/opening.h"
#include "core/protocol/scoring.h"

namespace cleave {
namespace {

void IgnoreProgress(int64_t /*done*/, int64_t /*total*/) {}

}  // namespace

absl::StatusOr<Predictions> LeadPrediction(Links partners, const Part& part,
                                           const Dataset& dataset) {
  const Top& top = part.top.value();
  if (part.bottom) ABSL_RETURN_IF_ERROR(part.bottom->preprocessing.CheckColumns(dataset));
  std::vector<v1::Invitation> invitations;
  for (const Member& partner : top.Partners()) {
    v1::Invitation& invitation = invitations.emplace_back();
    invitation.set_job_id(part.job_id);
    invitation.mutable_predict()->set_dataset(partner.dataset);
  }
  ABSL_RETURN_IF_ERROR(Invite(top.members[top.leader].name, partners, invitations));
  ABSL_ASSIGN_OR_RETURN(Alignment alignment,
                        LeadAlignment(partners, dataset, dataset.rows_by_id(), IgnoreProgress));

  Value input;
  if (part.bottom) {
    ABSL_ASSIGN_OR_RETURN(input, part.bottom->preprocessing.Apply(dataset, alignment.rows));
  }
  ABSL_ASSIGN_OR_RETURN(const at::Tensor output,
                        LeadScoring(partners, top, part.bottom, input, std::ssize(alignment.rows)));
  if (!AllFinite(output)) {
    return Invalid(dataset.table().file().string(), ": the model's output is not finite for some ",
                   "rows. Look for values far outside those that it was trained on.");
  }
  return Predictions{std::move(alignment.rows), Scores(top.task, top.model, output)};
}

absl::Status PartnerPrediction(Link& leader, const Bottom& bottom, const Dataset& dataset,
                               const std::function<absl::Status(int64_t rows)>& aligned) {
  ABSL_RETURN_IF_ERROR(bottom.preprocessing.CheckColumns(dataset));
  ABSL_ASSIGN_OR_RETURN(const Rows rows,
                        PartnerAlignment(leader, dataset, dataset.rows_by_id(), IgnoreProgress));
  ABSL_ASSIGN_OR_RETURN(const Value input, bottom.preprocessing.Apply(dataset, rows));
  ABSL_RETURN_IF_ERROR(aligned(std::ssize(rows)));
  return PartnerScoring(leader, bottom.model, input);
}

}  // namespace cleave
