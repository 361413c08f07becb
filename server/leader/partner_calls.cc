#include "server/leader/partner_calls.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "core/align/alignment_store.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/explain/effects.h"
#include "core/serving/evaluation.h"
#include "core/session/describe.h"
#include "core/train/check.h"
#include "server/leader/submission.h"
#include "server/transport/dial.h"

namespace cleave {
namespace {

// A finished model, and the leader's table that it is to score.
struct TableScorer {
  absl::StatusOr<Predictions> Run(const PartyFolder& party, const JobManager& jobs,
                                  const std::stop_token& stop, int64_t reasons = 0) const {
    std::vector<Card> cards;
    for (const Member& partner : top().Partners()) {
      ABSL_ASSIGN_OR_RETURN(cards.emplace_back(), PartnerCard(party, partner.name));
    }
    AlignmentStore alignments(party.database());
    absl::StatusOr<Predictions> predictions;
    ABSL_RETURN_IF_ERROR(WithPartners(party, cards, stop, [&](Links links) {
      predictions = LeadPrediction(links, part, dataset, alignments, reasons);
      return jobs.Explain(predictions.status());
    }));
    return predictions;
  }

  const Top& top() const { return part.top.value(); }

  Part part;
  Dataset dataset;
};

template <typename Request>
absl::StatusOr<TableScorer> TableScorerFor(const PartyFolder& party, const JobManager& jobs,
                                           const Request& request, std::string_view purpose) {
  v1::Deployment use;
  use.set_job_id(request.job_id());
  *use.mutable_datasets() = request.datasets();
  if (request.has_threshold()) use.set_threshold(request.threshold());
  ABSL_ASSIGN_OR_RETURN(Part part, PartInUse(party, jobs, use, purpose));
  const Top& top = part.top.value();
  ABSL_ASSIGN_OR_RETURN(Dataset dataset, party.datasets().Read(top.members[top.leader].dataset));
  return TableScorer{std::move(part), std::move(dataset)};
}

}  // namespace

absl::StatusOr<v1::CheckJobResponse> RunCheck(const PartyFolder& party, const JobManager& jobs,
                                              const v1::CheckJobRequest& request,
                                              const std::stop_token& stop) {
  ABSL_ASSIGN_OR_RETURN(const Submission checked,
                        At(request.file_name(), CheckSubmission(party, request.job(), false)));
  ABSL_ASSIGN_OR_RETURN(const LeaderInputs inputs,
                        At(request.file_name(), ReadInputs(party, checked.job, {})));
  absl::StatusOr<v1::CheckJobResponse> response;
  const absl::Status outcome = WithPartners(party, checked.partners, stop, [&](Links links) {
    response = LeadCheck(links, checked.job, inputs.data, inputs.start);
    return jobs.Explain(response.status());
  });
  ABSL_RETURN_IF_ERROR(IsBadInput(outcome) ? At(request.file_name(), outcome) : outcome);
  return response;
}

absl::StatusOr<v1::Offer> FetchOffer(const PartyFolder& party, const std::string& peer,
                                     const std::stop_token& stop) {
  ABSL_ASSIGN_OR_RETURN(const Card card, PartnerCard(party, peer));
  v1::Offer offer;
  ABSL_RETURN_IF_ERROR(WithPartners(party, {&card, 1}, stop, [&](Links links) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(offer, AskOffer(party.name(), *links[0]));
    return EndEchoes(*links[0]);
  }));
  return offer;
}

absl::StatusOr<PredictionRows> RunPrediction(const PartyFolder& party, const JobManager& jobs,
                                             const v1::PredictRequest& request,
                                             const std::stop_token& stop) {
  const DeviceScope compute = jobs.Compute();
  ABSL_ASSIGN_OR_RETURN(const TableScorer scorer,
                        TableScorerFor(party, jobs, request, "predict with"));
  ABSL_ASSIGN_OR_RETURN(const v1::SplitIds split, request.with_split()
                                                      ? party.jobs().LoadSplit(request.job_id())
                                                      : v1::SplitIds());
  ABSL_RETURN_IF_ERROR(CheckExplainable(scorer.part, request.reasons()));
  ABSL_ASSIGN_OR_RETURN(Predictions predictions, scorer.Run(party, jobs, stop, request.reasons()));
  return PredictionRows(scorer.dataset, scorer.top(), std::move(predictions), split);
}

absl::StatusOr<v1::EvaluateResponse> RunEvaluation(const PartyFolder& party, const JobManager& jobs,
                                                   const v1::EvaluateRequest& request,
                                                   const std::stop_token& stop) {
  const DeviceScope compute = jobs.Compute();
  ABSL_ASSIGN_OR_RETURN(const TableScorer scorer, TableScorerFor(party, jobs, request, "evaluate"));
  const Top& top = scorer.top();
  ABSL_ASSIGN_OR_RETURN(const size_t label, scorer.dataset.Find(top.label, "the model's label"));
  ABSL_ASSIGN_OR_RETURN(const Labels labels,
                        ReadKnownLabels(scorer.dataset.table().column(label), top.classes));
  ABSL_ASSIGN_OR_RETURN(const v1::Job job, jobs.Get(request.job_id()));
  ABSL_ASSIGN_OR_RETURN(const v1::SplitIds split, party.jobs().LoadSplit(request.job_id()));
  ABSL_ASSIGN_OR_RETURN(const Predictions predictions, scorer.Run(party, jobs, stop));
  return Evaluate(top, predictions, labels, job.findings(), SavedSplit(scorer.dataset, split));
}

}  // namespace cleave
