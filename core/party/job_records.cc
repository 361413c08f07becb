#include "core/party/job_records.h"

#include <fcntl.h>
#include <unistd.h>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"

#include "core/base/status.h"
#include "core/base/text.h"

namespace cleave {
namespace {

template <typename Message>
absl::StatusOr<Message> ParseStored(const std::string& bytes) {
  Message message;
  if (message.ParseFromString(bytes)) return message;
  return absl::DataLossError("A job's record is damaged. Restore the folder from a backup.");
}

absl::StatusOr<std::vector<v1::Job>> ParseJobRecords(
    const absl::StatusOr<std::vector<Database::Row>>& rows) {
  ABSL_RETURN_IF_ERROR(rows.status());
  std::vector<v1::Job> jobs;
  for (const Database::Row& row : *rows) {
    ABSL_ASSIGN_OR_RETURN(jobs.emplace_back(), ParseStored<v1::Job>(row[0]));
  }
  return jobs;
}

absl::StatusOr<std::string> ReadStoredFile(const Path& file) {
  absl::StatusOr<std::string> bytes = ReadFile(file);
  if (bytes.ok()) return bytes;
  return absl::DataLossError(bytes.status().message());
}

}  // namespace

std::string StateName(v1::JobState state) {
  return absl::AsciiStrToLower(absl::StripPrefix(v1::JobState_Name(state), "JOB_STATE_"));
}

JobRecords::JobRecords(Database& database, const Path& folder)
    : database_(database), blobs_(folder / "blobs"), checkpoints_(folder / "checkpoints") {}

absl::Status JobRecords::Tidy() const {
  for (const Path& folder : {blobs_, checkpoints_}) {
    ABSL_RETURN_IF_ERROR(MakeFolder(folder, Readers::kOwner));
    RemovePartialFiles(folder);
  }
  return absl::OkStatus();
}

absl::Status JobRecords::Add(const v1::Job& job, const v1::TrainRequest& request) const {
  ABSL_ASSIGN_OR_RETURN(
      const auto added,
      database_.Run("INSERT OR IGNORE INTO jobs (id, record, request, request_id) "
                    "VALUES (?, ?, ?, NULLIF(?, '')) RETURNING number",
                    {job.id(), Database::Bytes{job.SerializeAsString()},
                     Database::Bytes{request.SerializeAsString()}, request.request_id()}));
  if (!added.empty()) return absl::OkStatus();
  return Shareable(AlreadyExists("the job id ", job.id(), " is taken."));
}

absl::Status JobRecords::Update(const v1::Job& job) const {
  return database_
      .Run("UPDATE jobs SET record = ? WHERE id = ?",
           {Database::Bytes{job.SerializeAsString()}, job.id()})
      .status();
}

absl::Status JobRecords::AddEpoch(std::string_view job_id, const v1::Epoch& epoch) const {
  return database_
      .Run("INSERT OR REPLACE INTO epochs VALUES (?, ?, ?)",
           {job_id, epoch.epoch(), Database::Bytes{epoch.SerializeAsString()}})
      .status();
}

absl::StatusOr<v1::Job> JobRecords::Get(std::string_view job_id) const {
  ABSL_ASSIGN_OR_RETURN(const Entry entry, Find(job_id));
  return ParseStored<v1::Job>(entry.record);
}

absl::StatusOr<v1::TrainRequest> JobRecords::RequestOf(std::string_view job_id) const {
  ABSL_ASSIGN_OR_RETURN(const Entry entry, Find(job_id));
  ABSL_ASSIGN_OR_RETURN(const auto rows,
                        database_.Run("SELECT request FROM jobs WHERE number = ?", {entry.number}));
  return ParseStored<v1::TrainRequest>(rows.at(0)[0]);
}

absl::StatusOr<std::optional<std::string>> JobRecords::FindRequest(
    std::string_view request_id) const {
  ABSL_ASSIGN_OR_RETURN(const auto rows,
                        database_.Run("SELECT id FROM jobs WHERE request_id = ?", {request_id}));
  return rows.empty() ? std::nullopt : std::optional(rows[0][0]);
}

absl::StatusOr<std::vector<v1::Job>> JobRecords::List(std::string_view after, int64_t limit) const {
  ABSL_ASSIGN_OR_RETURN(const Entry last, after.empty() ? Entry{.number = "0"} : Find(after));
  return ParseJobRecords(
      database_.Run("SELECT record FROM jobs WHERE number > ? ORDER BY number LIMIT ?",
                    {int64_t{std::stoll(last.number)}, limit}));
}

absl::StatusOr<std::vector<v1::Job>> JobRecords::ListNewestFirst(std::string_view before,
                                                                 int64_t limit) const {
  ABSL_ASSIGN_OR_RETURN(const Entry first,
                        before.empty() ? Entry{.number = absl::StrCat(INT64_MAX)} : Find(before));
  return ParseJobRecords(
      database_.Run("SELECT record FROM jobs WHERE number < ? ORDER BY number DESC LIMIT ?",
                    {int64_t{std::stoll(first.number)}, limit}));
}

absl::Status JobRecords::ForEach(const std::function<absl::Status(const v1::Job&)>& visit) const {
  constexpr int64_t kPageSize = 200;
  for (std::string after;;) {
    ABSL_ASSIGN_OR_RETURN(const std::vector<v1::Job> page, List(after, kPageSize));
    for (const v1::Job& job : page) ABSL_RETURN_IF_ERROR(visit(job));
    if (std::ssize(page) < kPageSize) return absl::OkStatus();
    after = page.back().id();
  }
}

absl::Status JobRecords::LoadEpochs(int64_t after, v1::Job& job) const {
  ABSL_ASSIGN_OR_RETURN(
      const auto rows,
      database_.Run("SELECT record FROM epochs WHERE job = ? AND epoch > ? ORDER BY epoch",
                    {job.id(), after}));
  for (const Database::Row& row : rows) {
    ABSL_ASSIGN_OR_RETURN(*job.add_epochs(), ParseStored<v1::Epoch>(row[0]));
  }
  return absl::OkStatus();
}

absl::Status JobRecords::SavePart(std::string_view job_id, int64_t step,
                                  std::string_view blob) const {
  ABSL_ASSIGN_OR_RETURN(Entry entry, Find(job_id));
  entry.part_step = absl::StrCat(step);
  ABSL_RETURN_IF_ERROR(WriteFile(PartFile(entry), blob, Readers::kOwner));
  return database_.Run("UPDATE jobs SET part_step = ? WHERE id = ?", {step, job_id}).status();
}

absl::StatusOr<bool> JobRecords::HasPart(std::string_view job_id) const {
  ABSL_ASSIGN_OR_RETURN(const Entry entry, Find(job_id));
  return !entry.part_step.empty();
}

absl::StatusOr<StoredPart> JobRecords::ReadPart(std::string_view job_id) const {
  ABSL_ASSIGN_OR_RETURN(const Entry entry, Find(job_id));
  if (entry.part_step.empty()) return Refused(job_id, " did not finish, so it has no model.");
  ABSL_ASSIGN_OR_RETURN(std::string blob, ReadStoredFile(PartFile(entry)));
  return StoredPart{PartFile(entry), std::stoll(entry.part_step), std::move(blob)};
}

absl::StatusOr<StoredPart> JobRecords::ReadPartPiece(std::string_view job_id, int64_t offset,
                                                     size_t bytes) const {
  ABSL_ASSIGN_OR_RETURN(const Entry entry, Find(job_id));
  ABSL_ASSIGN_OR_RETURN(const Descriptor file, OpenFile(PartFile(entry), O_RDONLY));
  std::string piece(bytes, '\0');
  const ssize_t read = pread(file.number(), piece.data(), bytes, offset);
  if (read < 0) return absl::ErrnoToStatus(errno, PartFile(entry).string());
  piece.resize(read);
  return StoredPart{PartFile(entry), std::stoll(entry.part_step), std::move(piece)};
}

absl::Status JobRecords::DeletePart(std::string_view job_id) const {
  ABSL_ASSIGN_OR_RETURN(const Entry entry, Find(job_id));
  CheckpointFiles(checkpoints_, entry.number).DropAll();
  for (const Path& file : {PartFile(entry), SplitFile(entry)}) {
    if (std::error_code error; !remove(file, error) && error) {
      return Refused(file.string(), ": it cannot be removed: ", error.message());
    }
  }
  return database_.Run("UPDATE jobs SET part_step = NULL WHERE id = ?", {job_id}).status();
}

absl::StatusOr<CheckpointFiles> JobRecords::CheckpointsOf(std::string_view job_id) const {
  ABSL_ASSIGN_OR_RETURN(const Entry entry, Find(job_id));
  return CheckpointFiles(checkpoints_, entry.number);
}

absl::Status JobRecords::SaveSplit(std::string_view job_id, const v1::SplitIds& ids) const {
  ABSL_ASSIGN_OR_RETURN(const Entry entry, Find(job_id));
  return WriteFile(SplitFile(entry), ids.SerializeAsString(), Readers::kOwner);
}

absl::StatusOr<v1::SplitIds> JobRecords::LoadSplit(std::string_view job_id) const {
  ABSL_ASSIGN_OR_RETURN(const Entry entry, Find(job_id));
  ABSL_ASSIGN_OR_RETURN(const std::string bytes, ReadStoredFile(SplitFile(entry)));
  return At(SplitFile(entry).string(), ParseStored<v1::SplitIds>(bytes));
}

absl::StatusOr<JobRecords::Entry> JobRecords::Find(std::string_view job_id) const {
  ABSL_ASSIGN_OR_RETURN(
      const auto rows,
      database_.Run("SELECT number, record, part_step FROM jobs WHERE id = ?", {job_id}));
  if (rows.empty()) {
    return NotFound("There is no job ", Quoted(job_id), ". `cleave -C DIR jobs` lists them.");
  }
  return Entry{rows[0][0], rows[0][1], rows[0][2]};
}

Path JobRecords::PartFile(const Entry& entry) const {
  return blobs_ / absl::StrCat(entry.number, "-", entry.part_step, ".safetensors");
}

Path JobRecords::SplitFile(const Entry& entry) const {
  return blobs_ / absl::StrCat(entry.number, ".split");
}

}  // namespace cleave
