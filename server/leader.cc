#include "server/leader.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>
#include <vector>

#include "absl/strings/escaping.h"

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/protocol/check.h"
#include "core/protocol/describe.h"
#include "core/protocol/evaluation.h"
#include "core/protocol/train.h"
#include "server/dial.h"

namespace cleave {
namespace {

struct Submission {
  Job job;
  std::vector<Card> partners;
  PartyData data;
  Start start;
};

// The leader's part of a finished job. `purpose` is what the owner wants it for.
absl::StatusOr<Part> LeadersPart(const Party& party, const JobBoard& board,
                                 const std::string& job_id, std::string_view purpose) {
  ABSL_ASSIGN_OR_RETURN(Part part, FinishedPart(party, board, job_id));
  if (part.top) return part;
  ABSL_ASSIGN_OR_RETURN(const v1::Job job, board.Get(job_id));
  return Invalid("Only the leader of ", job_id, " can ", purpose, " it. Run this at ", job.leader(),
                 ".");
}

absl::StatusOr<Start> EarlierStart(const Party& party, const JobBoard& board,
                                   const std::string& job_id) {
  Start start;
  ABSL_ASSIGN_OR_RETURN(start.earlier, LeadersPart(party, board, job_id, "train on from"));
  ABSL_ASSIGN_OR_RETURN(start.split, party.jobs().LoadSplit(job_id));
  return start;
}

absl::StatusOr<Submission> CheckSubmission(const Party& party, const std::string& text,
                                           Start start) {
  ABSL_ASSIGN_OR_RETURN(const Json document, ParseDocument(text));
  ABSL_ASSIGN_OR_RETURN(Job job, ParseJob(document));
  const PartyBlock& own = job.parties[job.leader];
  if (own.name != party.name()) {
    return Invalid(own.place, ".name: ", own.name,
                   " has the label and so leads this job, but this ", "party is ", party.name(),
                   ". Correct the name, or run the job at ", own.name, ".");
  }
  std::vector<Card> partners;
  for (const PartyBlock& block : job.parties) {
    if (&block == &own) continue;
    ABSL_ASSIGN_OR_RETURN(partners.emplace_back(),
                          At(block.place + ".name", PartnerCard(party, block.name)));
  }
  if (own.weights && !start.earlier) {
    ABSL_ASSIGN_OR_RETURN(start.weights,
                          At(own.place + ".weights", party.registry().ReadWeights(*own.weights)));
  }
  ABSL_ASSIGN_OR_RETURN(const std::vector<std::string> classes, start.Suit(job));
  const auto read = [&](const std::string& name) { return party.registry().ReadDataset(name); };
  ABSL_ASSIGN_OR_RETURN(PartyData data, BindLeader(job, read, classes));
  return Submission{std::move(job), std::move(partners), std::move(data), std::move(start)};
}

std::string NewJobId() {
  return "job-" + absl::BytesToHexString(AsChars(Key::Fresh().bytes()).substr(0, 6));
}

// Gives each member the dataset that the request chose for it, if any.
absl::Status ChooseDatasets(const google::protobuf::Map<std::string, std::string>& datasets,
                            std::vector<Member>& members) {
  std::vector<std::string> names(members.size());
  std::ranges::transform(members, names.begin(), &Member::name);
  for (const auto& [name, dataset] : datasets) {
    const auto member = std::ranges::find(members, name, &Member::name);
    if (member == members.end()) {
      return Invalid("--dataset: ", Quoted(name), " is not a party of this job. ",
                     Suggestion(name, names));
    }
    ABSL_RETURN_IF_ERROR(At("--dataset", CheckName("dataset's name", dataset)));
    member->dataset = dataset;
  }
  return absl::OkStatus();
}

// A finished model, and the leader's table that it is to score.
struct Scorer {
  absl::StatusOr<Predictions> Run(const Party& party, const JobBoard& board,
                                  const std::stop_token& stop) const {
    std::vector<Card> cards;
    for (const Member& partner : top().Partners()) {
      ABSL_ASSIGN_OR_RETURN(cards.emplace_back(), PartnerCard(party, partner.name));
    }
    AlignmentStore alignments = party.alignments();
    absl::StatusOr<Predictions> predictions;
    ABSL_RETURN_IF_ERROR(WithPartners(party, cards, stop, [&](Links links) {
      predictions = LeadPrediction(links, part, dataset, alignments);
      return board.Explain(predictions.status());
    }));
    return predictions;
  }

  const Top& top() const { return part.top.value(); }

  Part part;
  Dataset dataset;
};

template <typename Request>
absl::StatusOr<Scorer> ScorerFor(const Party& party, const JobBoard& board, const Request& request,
                                 std::string_view purpose) {
  ABSL_ASSIGN_OR_RETURN(Part part, LeadersPart(party, board, request.job_id(), purpose));
  Top& top = part.top.value();
  ABSL_RETURN_IF_ERROR(ChooseDatasets(request.datasets(), top.members));
  if (request.has_threshold()) {
    if (top.task != Task::kBinary)
      return Invalid("--threshold: only a binary task has one. Remove it.");
    top.threshold = request.threshold();
    if (std::isnan(top.threshold) || top.threshold < 0 || top.threshold > 1) {
      return Invalid("--threshold: expected a score from 0 to 1, but found ", top.threshold, ".");
    }
  }
  ABSL_ASSIGN_OR_RETURN(Dataset dataset,
                        party.registry().ReadDataset(top.members[top.leader].dataset));
  return Scorer{std::move(part), std::move(dataset)};
}

}  // namespace

absl::StatusOr<std::string> StartTraining(const Party& party, JobBoard& board,
                                          const v1::TrainRequest& request) {
  const std::string& from = request.from_job_id();
  ABSL_ASSIGN_OR_RETURN(Start start,
                        from.empty() ? Start() : At("--from", EarlierStart(party, board, from)));
  ABSL_ASSIGN_OR_RETURN(
      Submission checked,
      At(request.file_name(), CheckSubmission(party, request.job(), std::move(start))));
  checked.job.align_only = request.align_only();
  const auto submission = std::make_shared<const Submission>(std::move(checked));
  v1::Job record;
  record.set_id(NewJobId());
  record.set_name(submission->job.name);
  record.set_leader(party.name());
  record.set_role(v1::ROLE_LEADER);
  record.set_from_job_id(from);
  record.set_align_only(request.align_only());
  record.set_task(TaskName(submission->job.task));
  ABSL_ASSIGN_OR_RETURN(const std::shared_ptr<LiveJob> live, board.Open(std::move(record)));
  live->Describe(submission->data);

  board.RunInBackground(live, [&party, &board, live, submission, file = request.file_name()] {
    const absl::Status outcome =
        WithPartners(party, submission->partners, live->stop_token(), [&](Links links) {
          return board.Explain(LeadTraining(links, submission->job, submission->data,
                                            live->Context(submission->start)));
        });
    return IsBadInput(outcome) ? At(file, outcome) : outcome;
  });
  return live->id();
}

absl::StatusOr<v1::CheckJobResponse> RunCheck(const Party& party, const JobBoard& board,
                                              const v1::CheckJobRequest& request,
                                              const std::stop_token& stop) {
  ABSL_ASSIGN_OR_RETURN(const Submission checked,
                        At(request.file_name(), CheckSubmission(party, request.job(), {})));
  absl::StatusOr<v1::CheckJobResponse> response;
  const absl::Status outcome = WithPartners(party, checked.partners, stop, [&](Links links) {
    response = LeadCheck(links, checked.job, checked.data, checked.start);
    return board.Explain(response.status());
  });
  ABSL_RETURN_IF_ERROR(IsBadInput(outcome) ? At(request.file_name(), outcome) : outcome);
  return response;
}

absl::StatusOr<v1::Offer> FetchOffer(const Party& party, const std::string& peer,
                                     const std::stop_token& stop) {
  ABSL_ASSIGN_OR_RETURN(const Card card, PartnerCard(party, peer));
  v1::Offer offer;
  ABSL_RETURN_IF_ERROR(WithPartners(party, {&card, 1}, stop, [&](Links links) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(offer, AskOffer(party.name(), *links[0]));
    return EndEchoes(*links[0]);
  }));
  return offer;
}

absl::StatusOr<Part> FinishedPart(const Party& party, const JobBoard& board,
                                  const std::string& job_id) {
  ABSL_ASSIGN_OR_RETURN(const v1::Job job, board.Get(job_id));
  if (!job.has_ended()) {
    return Refused(job_id, " is still running. Wait for it with: cleave -C DIR wait ", job_id);
  }
  if (job.align_only()) return Refused(job_id, " only aligned ids, so it has no model.");
  if (job.deleted()) return Refused("This party's part of ", job_id, " has been deleted.");
  if (job.has_failure()) return Refused(job_id, " has no model: ", job.failure().message());
  return party.jobs().LoadPart(job_id);
}

absl::StatusOr<PredictionRows> RunPrediction(const Party& party, const JobBoard& board,
                                             const v1::PredictRequest& request,
                                             const std::stop_token& stop) {
  const DeviceScope compute = board.Compute();
  ABSL_ASSIGN_OR_RETURN(const Scorer scorer, ScorerFor(party, board, request, "predict with"));
  ABSL_ASSIGN_OR_RETURN(const v1::SplitIds split, request.with_split()
                                                      ? party.jobs().LoadSplit(request.job_id())
                                                      : v1::SplitIds());
  ABSL_ASSIGN_OR_RETURN(const Predictions predictions, scorer.Run(party, board, stop));
  return PredictionRows(scorer.dataset, scorer.top(), predictions, split);
}

absl::StatusOr<v1::EvaluateResponse> RunEvaluation(const Party& party, const JobBoard& board,
                                                   const v1::EvaluateRequest& request,
                                                   const std::stop_token& stop) {
  const DeviceScope compute = board.Compute();
  ABSL_ASSIGN_OR_RETURN(const Scorer scorer, ScorerFor(party, board, request, "evaluate"));
  const Top& top = scorer.top();
  ABSL_ASSIGN_OR_RETURN(const size_t label, scorer.dataset.Find(top.label, "the model's label"));
  ABSL_ASSIGN_OR_RETURN(const Labels labels,
                        ReadKnownLabels(scorer.dataset.table().column(label), top.classes));
  ABSL_ASSIGN_OR_RETURN(const v1::Job job, board.Get(request.job_id()));
  ABSL_ASSIGN_OR_RETURN(const v1::SplitIds split, party.jobs().LoadSplit(request.job_id()));
  ABSL_ASSIGN_OR_RETURN(const Predictions predictions, scorer.Run(party, board, stop));
  return Evaluate(top, predictions, labels, job.findings(), EarlierSides(scorer.dataset, split));
}

}  // namespace cleave
