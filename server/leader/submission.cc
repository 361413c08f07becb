#include "server/leader/submission.h"

#include <utility>

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/job/plan.h"
#include "core/part/stored.h"
#include "server/transport/dial.h"
#include "server/workers/suitability.h"

namespace cleave {
namespace {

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

}  // namespace

absl::Status CheckOwnWorkers(const PartyFolder& party, const Job& job, int64_t width) {
  const PartyBlock& own = job.parties[job.leader];
  if (party.config().workers.count == 0 || own.bottom.is_null() || width == 0)
    return absl::OkStatus();
  const absl::StatusOr<Network> bottom = PlanBottom(own, job.train, own.form.SpecFor(width));
  // Any other mistake in it is reported where the model is built.
  return bottom.ok() ? CheckSuitsWorkers(*bottom) : absl::OkStatus();
}

absl::StatusOr<Submission> CheckSubmission(const PartyFolder& party, const std::string& text,
                                           bool align_only) {
  ABSL_ASSIGN_OR_RETURN(const Json document, ParseDocument(text));
  ABSL_ASSIGN_OR_RETURN(Job job, ParseJob(document));
  const PartyBlock& own = job.parties[job.leader];
  if (own.name != party.name()) {
    return Invalid(own.place, ".name: ", own.name,
                   " has the label and so leads this job, but this party is ", party.name(),
                   ". Correct the name, or run the job at ", own.name, ".");
  }
  job.align_only = align_only;
  if (!align_only && job.parties.size() > 1) {
    ABSL_RETURN_IF_ERROR(party.config().protect.Allow(own.name, own.place, true, own.protect,
                                                      job.encryption.cipher));
  }
  if (!align_only) ABSL_RETURN_IF_ERROR(CheckOwnWorkers(party, job, kUnknown));
  std::vector<Card> partners;
  for (const PartyBlock& block : job.parties) {
    if (&block == &own) continue;
    ABSL_ASSIGN_OR_RETURN(partners.emplace_back(),
                          At(block.place + ".name", PartnerCard(party, block.name)));
  }
  return Submission{std::move(job), std::move(partners)};
}

absl::StatusOr<LeaderInputs> ReadInputs(const PartyFolder& party, const Job& job, WarmStart start,
                                        const std::string& job_id) {
  const PartyBlock& own = job.parties[job.leader];
  if (own.weights && !start.earlier) {
    ABSL_ASSIGN_OR_RETURN(start.weights,
                          At(own.place + ".weights", LoadWeights(party.weights(), *own.weights)));
  }
  ABSL_ASSIGN_OR_RETURN(const std::vector<std::string> classes, start.Suit(job));
  const auto read = [&](const std::string& name) { return party.datasets().Read(name, job_id); };
  ABSL_ASSIGN_OR_RETURN(PartyData data, BindLeader(job, read, classes, start.EventFeatures()));
  return LeaderInputs{std::move(data), std::move(start)};
}

absl::StatusOr<WarmStart> WarmStartFrom(const PartyFolder& party, const JobManager& jobs,
                                        const std::string& job_id) {
  WarmStart start;
  ABSL_ASSIGN_OR_RETURN(start.earlier, LeadersPart(party, jobs, job_id, "train on from"));
  ABSL_RETURN_IF_ERROR(start.earlier.value().UndoRefit());
  ABSL_ASSIGN_OR_RETURN(start.split, party.jobs().LoadSplit(job_id));
  return start;
}

absl::StatusOr<Part> FinishedPart(const PartyFolder& party, const JobManager& jobs,
                                  const std::string& job_id) {
  ABSL_ASSIGN_OR_RETURN(const v1::Job job, jobs.Get(job_id));
  if (job.state() == v1::JOB_STATE_PAUSED) {
    return Refused(job_id, " is paused. To resume, run at ", job.leader(),
                   ": cleave -C DIR resume ", job_id);
  }
  if (!job.has_ended()) {
    return Refused(job_id, " is still running. Wait for it with: cleave -C DIR wait ", job_id);
  }
  if (job.align_only()) return Refused(job_id, " only aligned ids, so it has no model.");
  if (job.deleted()) return Refused("This party's part of ", job_id, " has been deleted.");
  if (job.has_failure()) return Refused(job_id, " has no model: ", job.failure().message());
  return LoadPart(party.jobs(), job_id);
}

absl::StatusOr<Part> LeadersPart(const PartyFolder& party, const JobManager& jobs,
                                 const std::string& job_id, std::string_view purpose) {
  ABSL_ASSIGN_OR_RETURN(Part part, FinishedPart(party, jobs, job_id));
  if (part.top) return part;
  ABSL_ASSIGN_OR_RETURN(const v1::Job job, jobs.Get(job_id));
  return Invalid("Only the leader of ", job_id, " can ", purpose, " it. Run this at ", job.leader(),
                 ".");
}

absl::StatusOr<Part> PartInUse(const PartyFolder& party, const JobManager& jobs,
                               const v1::Deployment& use, std::string_view purpose) {
  ABSL_ASSIGN_OR_RETURN(Part part, LeadersPart(party, jobs, use.job_id(), purpose));
  Top& top = part.top.value();
  ABSL_RETURN_IF_ERROR(ChooseDatasets(use.datasets(), top.members));
  if (!use.has_threshold()) return part;
  if (top.task != Task::kBinary)
    return Invalid("--threshold: only a binary task has one. Remove it.");
  top.threshold = use.threshold();
  if (top.threshold >= 0 && top.threshold <= 1) return part;
  return Invalid("--threshold: expected a score from 0 to 1, but found ", top.threshold, ".");
}

absl::StatusOr<LeaderInputs> ReadInputsOf(const PartyFolder& party, const JobManager& jobs,
                                          const Job& job, const v1::TrainRequest& request,
                                          const std::string& job_id) {
  const std::string& from = request.from_job_id();
  ABSL_ASSIGN_OR_RETURN(
      WarmStart start, from.empty() ? WarmStart() : At("--from", WarmStartFrom(party, jobs, from)));
  return At(request.file_name(), ReadInputs(party, job, std::move(start), job_id));
}

}  // namespace cleave
