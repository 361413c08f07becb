#include "server/job_control.h"

#include <memory>
#include <utility>

#include "absl/strings/escaping.h"

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/job/cautions.h"
#include "server/attempts.h"

namespace cleave {
namespace {

std::string NewJobId() {
  return "job-" + absl::BytesToHexString(AsChars(Key::Fresh().bytes()).substr(0, 6));
}

// The job that an earlier request with this one's id made, if any.
absl::StatusOr<std::optional<std::string>> EarlierJob(const Party& party,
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

void LeadInBackground(const Party& party, JobBoard& board, const std::shared_ptr<LiveJob>& job,
                      std::optional<LeaderInputs> inputs = {}) {
  LiveJob::Shift shift = job->TakeOver(absl::UnavailableError("the job was resumed."));
  if (job->Snapshot().has_ended()) return;
  job->Release();
  const auto launch = std::make_shared<Launch>(
      std::make_unique<Places::Ticket>(board.leading(), job->Snapshot().created()),
      std::move(inputs));
  board.Spawn([&party, &board, pair = std::pair(job, std::move(shift)), launch]() mutable {
    LeadJob(party, board, *pair.first, std::exchange(*launch, {}));
    pair.second.reset();
    TellPartners(party, board, pair.first->id());
  });
}

void TellInBackground(const Party& party, JobBoard& board, const std::string& id) {
  board.Spawn([&party, &board, id] { TellPartners(party, board, id); });
}

absl::Status RecoverJob(const Party& party, JobBoard& board, const v1::Job& record) {
  ABSL_ASSIGN_OR_RETURN(const std::shared_ptr<LiveJob> job, board.Reopen(record.id()));
  ABSL_ASSIGN_OR_RETURN(const bool has_part, party.jobs().HasPart(record.id()));
  if (record.role() == v1::ROLE_PARTNER) {
    job->Hold(v1::JOB_STATE_WAITING, record.leader(),
              "this party's daemon has restarted, and the leader has not called since.");
  } else if (has_part) {
    board.End(*job, absl::OkStatus()).IgnoreError();
    TellInBackground(party, board, record.id());
  } else if (record.state() != v1::JOB_STATE_PAUSED) {
    LeadInBackground(party, board, job);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::string> StartTraining(const Party& party, JobBoard& board,
                                          const v1::TrainRequest& request) {
  if (request.request_id().size() > 200)
    return Invalid("--request-id: it is over 200 bytes. Shorten it.");
  ABSL_ASSIGN_OR_RETURN(std::optional<std::string> earlier, EarlierJob(party, request));
  if (earlier) return *earlier;
  const DeviceScope compute = board.Compute();
  ABSL_ASSIGN_OR_RETURN(
      const Submission submission,
      At(request.file_name(), CheckSubmission(party, request.job(), request.align_only())));
  ABSL_ASSIGN_OR_RETURN(LeaderInputs inputs, ReadInputsOf(party, board, submission.job, request));

  v1::Job record;
  record.set_id(NewJobId());
  record.set_name(submission.job.name);
  record.set_leader(party.name());
  record.set_role(v1::ROLE_LEADER);
  record.set_from_job_id(request.from_job_id());
  record.set_align_only(request.align_only());
  record.set_task(TaskName(submission.job.task));
  for (const std::string& caution : Cautions(submission.job)) record.add_cautions(caution);
  const absl::StatusOr<std::shared_ptr<LiveJob>> job = board.Open(std::move(record), request);
  if (!job.ok()) {
    // The same request may have come twice at once.
    ABSL_ASSIGN_OR_RETURN(earlier, EarlierJob(party, request));
    if (earlier) return *earlier;
    return job.status();
  }
  (*job)->Describe(inputs.data);
  LeadInBackground(party, board, *job, std::move(inputs));
  return (*job)->id();
}

absl::Status RecoverJobs(const Party& party, JobBoard& board) {
  ABSL_RETURN_IF_ERROR(party.jobs().Tidy());
  ABSL_ASSIGN_OR_RETURN(const std::vector<v1::Job> records, party.jobs().List());
  for (const v1::Job& record : records) {
    if (!record.has_ended()) {
      ABSL_RETURN_IF_ERROR(RecoverJob(party, board, record));
    } else if (!FailedOnFullDisk(record)) {
      // A crash may have come between its end and its tidying up.
      ABSL_ASSIGN_OR_RETURN(const CheckpointFiles files, party.jobs().CheckpointsOf(record.id()));
      files.DropAll();
      if (!record.untold().empty()) TellInBackground(party, board, record.id());
    }
  }
  return absl::OkStatus();
}

absl::Status ResumeJob(const Party& party, JobBoard& board, const std::string& id) {
  ABSL_ASSIGN_OR_RETURN(const v1::Job record, board.Get(id));
  if (record.role() != v1::ROLE_LEADER) {
    return Refused("Only the leader of ", id, " can resume it. Run this at ", record.leader(), ".");
  }
  ABSL_ASSIGN_OR_RETURN(const std::shared_ptr<LiveJob> job, board.Reopen(id, true));
  if (!job) return Refused(id, " has ended, as ", StateName(record.state()), ".");
  if (job->Snapshot().state() != v1::JOB_STATE_PAUSED) return absl::OkStatus();
  LeadInBackground(party, board, job);
  return job->Store();
}

absl::Status CancelJob(const Party& party, JobBoard& board, const std::string& id) {
  ABSL_ASSIGN_OR_RETURN(const std::shared_ptr<LiveJob> job, board.Reopen(id));
  if (!job) return absl::OkStatus();
  const LiveJob::Shift shift = job->TakeOver(Stopped());
  if (job->Snapshot().has_ended()) return absl::OkStatus();
  absl::Status stored = board.End(*job, Stopped());
  TellInBackground(party, board, id);
  return stored;
}

absl::Status DeleteJobsPart(const Party& party, JobBoard& board, const std::string& id) {
  ABSL_RETURN_IF_ERROR(board.Delete(id));
  // Until now, a job that had failed on a full disk might have gone on.
  TellInBackground(party, board, id);
  return absl::OkStatus();
}

}  // namespace cleave
