#include "server/leader/job_control.h"

#include <memory>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/escaping.h"
#include "spdlog/spdlog.h"

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/job/cautions.h"
#include "server/leader/end_notice.h"
#include "server/leader/leader_job_runner.h"

namespace cleave {
namespace {

std::string NewJobId() {
  return "job-" + absl::BytesToHexString(AsChars(Key::Fresh().bytes()).substr(0, 6));
}

// The job that an earlier request with this one's id made, if any.
absl::StatusOr<std::optional<std::string>> EarlierJob(const PartyFolder& party,
                                                      const v1::TrainRequest& request) {
  ABSL_ASSIGN_OR_RETURN(std::optional<std::string> id,
                        party.jobs().FindRequest(request.request_id()));
  if (!id) return id;
  ABSL_ASSIGN_OR_RETURN(const v1::TrainRequest first, party.jobs().RequestOf(*id));
  if (first.job() == request.job() && first.from_job_id() == request.from_job_id() &&
      first.align_only() == request.align_only()) {
    return id;
  }
  return Invalid("--request-id: ", Quoted(request.request_id()), " made ", *id,
                 " from another job file, or with another --from. Use a new id.");
}

void LeadInBackground(const PartyFolder& party, JobManager& jobs,
                      const std::shared_ptr<ActiveJob>& job,
                      std::optional<LeaderInputs> inputs = {}) {
  JobLease::Holder lease =
      job->lease().TakeOver(Error(Cause::kInterrupted, "the job was resumed."));
  if (job->Snapshot().has_ended()) return;
  job->Release();
  const auto launch = std::make_shared<Launch>(
      std::make_unique<JobSlots::Ticket>(jobs.leading(), job->Snapshot().created()),
      std::move(inputs));
  jobs.Spawn([&party, &jobs, pair = std::pair(job, std::move(lease)), launch]() mutable {
    LeadJob(party, jobs, *pair.first, std::exchange(*launch, {}));
    pair.second.reset();
    TellPartners(party, jobs, pair.first->id());
  });
}

void TellInBackground(const PartyFolder& party, JobManager& jobs, const std::string& id) {
  jobs.Spawn([&party, &jobs, id] { TellPartners(party, jobs, id); });
}

// A full disk must not keep an owner from stopping or resuming a job.
void AuditJobControl(const PartyFolder& party, const char* action, const std::string& id) {
  const absl::Status stored = party.audit().RecordOwner(action, "", id, "");
  if (!stored.ok())
    spdlog::error("{}: its {} could not be audited: {}", id, action, stored.message());
}

// Earlier releases recorded a full disk as a failure that could be resumed, with this code.
bool FailedOnFullDisk(const v1::Job& record) {
  return CodeFromNumber(record.failure().code()) == absl::StatusCode::kResourceExhausted &&
         !record.deleted();
}

// In memory only, as the disk may still be full.
absl::Status PauseForFullDisk(JobManager& jobs, v1::Job record) {
  v1::Hold& hold = *record.mutable_hold();
  hold.set_party(record.failure().party().empty() ? record.leader() : record.failure().party());
  hold.set_reason(record.failure().message());
  hold.set_cause(CauseName(Cause::kDiskFull));
  record.set_state(v1::JOB_STATE_PAUSED);
  record.clear_ended();
  record.clear_failure();
  return jobs.Activate(std::move(record)).status();
}

absl::Status RecoverJob(const PartyFolder& party, JobManager& jobs, const v1::Job& record) {
  ABSL_ASSIGN_OR_RETURN(const std::shared_ptr<ActiveJob> job, jobs.Reopen(record.id()));
  ABSL_ASSIGN_OR_RETURN(const bool has_part, party.jobs().HasPart(record.id()));
  if (record.role() == v1::ROLE_LEADER && has_part) {
    jobs.End(*job, absl::OkStatus()).IgnoreError();
    TellInBackground(party, jobs, record.id());
  } else if (record.state() == v1::JOB_STATE_PAUSED) {
    return absl::OkStatus();
  } else if (record.role() == v1::ROLE_LEADER) {
    LeadInBackground(party, jobs, job);
  } else {
    job->Hold(v1::JOB_STATE_WAITING, record.leader(),
              "this party's daemon has restarted, and the leader has not called since.");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::string> StartTraining(const PartyFolder& party, JobManager& jobs,
                                          const v1::TrainRequest& request) {
  if (request.request_id().size() > 200)
    return Invalid("--request-id: it is over 200 bytes. Shorten it.");
  ABSL_ASSIGN_OR_RETURN(std::optional<std::string> earlier, EarlierJob(party, request));
  if (earlier) return *earlier;
  const DeviceScope compute = jobs.Compute();
  ABSL_ASSIGN_OR_RETURN(
      const Submission submission,
      At(request.file_name(), CheckSubmission(party, request.job(), request.align_only())));
  const std::string id = NewJobId();
  absl::Cleanup release = [&] { party.datasets().snapshots().Release(id); };
  ABSL_ASSIGN_OR_RETURN(LeaderInputs inputs,
                        ReadInputsOf(party, jobs, submission.job, request, id));

  v1::Job record;
  record.set_id(id);
  record.set_as_of(submission.job.now);
  record.set_name(submission.job.name);
  record.set_purpose(submission.job.purpose);
  record.set_leader(party.name());
  record.set_role(v1::ROLE_LEADER);
  record.set_rules(kCurrentRules);
  record.set_from_job_id(request.from_job_id());
  record.set_align_only(request.align_only());
  record.set_task(TaskName(submission.job.task));
  // If they depend on the partners' levels, they are added once those are known.
  if (!submission.job.MayBeSealed()) {
    for (const std::string& caution : Cautions(submission.job)) record.add_cautions(caution);
  }
  const absl::StatusOr<std::shared_ptr<ActiveJob>> job = jobs.Open(std::move(record), request);
  if (!job.ok()) {
    // The same request may have come twice at once.
    ABSL_ASSIGN_OR_RETURN(earlier, EarlierJob(party, request));
    if (earlier) return *earlier;
    return job.status();
  }
  std::move(release).Cancel();
  DescribeInputs(inputs.data, **job);
  LeadInBackground(party, jobs, *job, std::move(inputs));
  return (*job)->id();
}

absl::Status RecoverJobs(const PartyFolder& party, JobManager& jobs) {
  ABSL_RETURN_IF_ERROR(party.jobs().Tidy());
  party.datasets().snapshots().Tidy([&](const std::string& id) {
    const absl::StatusOr<v1::Job> record = party.jobs().Get(id);
    return record.ok() ? !record->has_ended() : !absl::IsNotFound(record.status());
  });
  return party.jobs().ForEach([&](const v1::Job& record) -> absl::Status {
    if (!record.has_ended()) return RecoverJob(party, jobs, record);
    if (FailedOnFullDisk(record)) return PauseForFullDisk(jobs, record);
    jobs.NoteAttention(record);
    // A crash may have come between its end and its tidying up.
    ABSL_ASSIGN_OR_RETURN(const CheckpointFiles files, party.jobs().CheckpointsOf(record.id()));
    files.DropAll();
    if (record.deleted() && party.jobs().HasPart(record.id()).value_or(false))
      party.jobs().DeletePart(record.id()).IgnoreError();
    if (!record.untold().empty()) TellInBackground(party, jobs, record.id());
    return absl::OkStatus();
  });
}

absl::Status ResumeJob(const PartyFolder& party, JobManager& jobs, const std::string& id) {
  ABSL_ASSIGN_OR_RETURN(const v1::Job record, jobs.Get(id));
  if (record.role() != v1::ROLE_LEADER) {
    return Refused("Only the leader of ", id, " can resume it. Run this at ", record.leader(), ".");
  }
  ABSL_ASSIGN_OR_RETURN(const std::shared_ptr<ActiveJob> job, jobs.Reopen(id));
  if (!job) return Refused(id, " has ended, as ", StateName(record.state()), ".");
  if (job->Snapshot().state() != v1::JOB_STATE_PAUSED) return absl::OkStatus();
  AuditJobControl(party, "resume", id);
  LeadInBackground(party, jobs, job);
  return job->Store();
}

absl::Status CancelJob(const PartyFolder& party, JobManager& jobs, const std::string& id) {
  ABSL_ASSIGN_OR_RETURN(const std::shared_ptr<ActiveJob> job, jobs.Reopen(id));
  if (!job) return absl::OkStatus();
  AuditJobControl(party, "cancel", id);
  const JobLease::Holder lease = job->lease().TakeOver(Stopped());
  if (job->Snapshot().has_ended()) return absl::OkStatus();
  absl::Status stored = jobs.End(*job, Stopped());
  TellInBackground(party, jobs, id);
  return stored;
}

absl::Status DeleteJobsPart(const PartyFolder& party, JobManager& jobs, const std::string& id) {
  ABSL_ASSIGN_OR_RETURN(const v1::Job job, jobs.Get(id));
  // Deleting is how its owner gives such a job up to make room. The cancellation is stored with the
  // deletion if it cannot be before.
  if (job.state() == v1::JOB_STATE_PAUSED && CauseFromName(job.hold().cause()) == Cause::kDiskFull)
    CancelJob(party, jobs, id).IgnoreError();
  ABSL_RETURN_IF_ERROR(jobs.Delete(id));
  return party.lookup_keys().DestroyAll({.job = id});
}

}  // namespace cleave
