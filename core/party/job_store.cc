#include "core/party/job_store.h"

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

absl::StatusOr<std::string> ReadStoredFile(const Path& file) {
  absl::StatusOr<std::string> bytes = ReadFile(file);
  if (bytes.ok()) return bytes;
  return absl::DataLossError(bytes.status().message());
}

}  // namespace

absl::Status JobStore::Add(const v1::Job& job) const {
  ABSL_ASSIGN_OR_RETURN(
      const auto added,
      database_.Run("INSERT OR IGNORE INTO jobs (id, record) VALUES (?, ?) RETURNING number",
                    {job.id(), Database::Bytes{job.SerializeAsString()}}));
  if (!added.empty()) return absl::OkStatus();
  return Shareable(Error(absl::StatusCode::kAlreadyExists, "the job id ", job.id(), " is taken."));
}

absl::Status JobStore::Update(const v1::Job& job) const {
  return database_
      .Run("UPDATE jobs SET record = ? WHERE id = ?",
           {Database::Bytes{job.SerializeAsString()}, job.id()})
      .status();
}

absl::Status JobStore::AddEpoch(std::string_view job_id, const v1::Epoch& epoch) const {
  return database_
      .Run("INSERT INTO epochs VALUES (?, ?, ?)",
           {job_id, epoch.epoch(), Database::Bytes{epoch.SerializeAsString()}})
      .status();
}

absl::StatusOr<v1::Job> JobStore::Get(std::string_view job_id) const {
  ABSL_ASSIGN_OR_RETURN(const Entry entry, Find(job_id));
  return ParseStored<v1::Job>(entry.record);
}

absl::StatusOr<std::vector<v1::Job>> JobStore::List() const {
  ABSL_ASSIGN_OR_RETURN(const auto rows, database_.Run("SELECT record FROM jobs ORDER BY number"));
  std::vector<v1::Job> jobs;
  for (const Database::Row& row : rows) {
    ABSL_ASSIGN_OR_RETURN(jobs.emplace_back(), ParseStored<v1::Job>(row[0]));
  }
  return jobs;
}

absl::Status JobStore::LoadEpochs(int64_t after, v1::Job& job) const {
  ABSL_ASSIGN_OR_RETURN(
      const auto rows,
      database_.Run("SELECT record FROM epochs WHERE job = ? AND epoch > ? ORDER BY epoch",
                    {job.id(), after}));
  for (const Database::Row& row : rows) {
    ABSL_ASSIGN_OR_RETURN(*job.add_epochs(), ParseStored<v1::Epoch>(row[0]));
  }
  return absl::OkStatus();
}

absl::Status JobStore::SavePart(std::string_view job_id, int64_t step,
                                std::string_view blob) const {
  ABSL_ASSIGN_OR_RETURN(Entry entry, Find(job_id));
  entry.part_step = absl::StrCat(step);
  ABSL_RETURN_IF_ERROR(WriteFile(PartFile(entry), blob, Readers::kOwner));
  return database_.Run("UPDATE jobs SET part_step = ? WHERE id = ?", {step, job_id}).status();
}

absl::StatusOr<Part> JobStore::LoadPart(std::string_view job_id) const {
  ABSL_ASSIGN_OR_RETURN(const Entry entry, Find(job_id));
  if (entry.part_step.empty()) return Refused(job_id, " did not finish, so it has no model.");
  ABSL_ASSIGN_OR_RETURN(const std::string blob, ReadStoredFile(PartFile(entry)));
  return At(PartFile(entry).string(), DecodePart(blob, job_id));
}

absl::Status JobStore::DeletePart(std::string_view job_id) const {
  ABSL_ASSIGN_OR_RETURN(const Entry entry, Find(job_id));
  ABSL_ASSIGN_OR_RETURN(v1::Job job, ParseStored<v1::Job>(entry.record));
  for (const Path& file : {PartFile(entry), SplitFile(entry)}) {
    if (std::error_code error; !remove(file, error) && error) {
      return Refused(file.string(), ": it cannot be removed: ", error.message());
    }
  }
  job.set_deleted(true);
  return database_
      .Run("UPDATE jobs SET record = ?, part_step = NULL WHERE id = ?",
           {Database::Bytes{job.SerializeAsString()}, job_id})
      .status();
}

absl::Status JobStore::SaveSplit(std::string_view job_id, const v1::SplitIds& ids) const {
  ABSL_ASSIGN_OR_RETURN(const Entry entry, Find(job_id));
  return WriteFile(SplitFile(entry), ids.SerializeAsString(), Readers::kOwner);
}

absl::StatusOr<v1::SplitIds> JobStore::LoadSplit(std::string_view job_id) const {
  ABSL_ASSIGN_OR_RETURN(const Entry entry, Find(job_id));
  ABSL_ASSIGN_OR_RETURN(const std::string bytes, ReadStoredFile(SplitFile(entry)));
  return At(SplitFile(entry).string(), ParseStored<v1::SplitIds>(bytes));
}

absl::StatusOr<JobStore::Entry> JobStore::Find(std::string_view job_id) const {
  ABSL_ASSIGN_OR_RETURN(
      const auto rows,
      database_.Run("SELECT number, record, part_step FROM jobs WHERE id = ?", {job_id}));
  if (rows.empty()) {
    return Error(absl::StatusCode::kNotFound, "There is no job ", Quoted(job_id),
                 ". `cleave -C DIR jobs` lists them.");
  }
  return Entry{rows[0][0], rows[0][1], rows[0][2]};
}

Path JobStore::PartFile(const Entry& entry) const {
  return blobs_ / absl::StrCat(entry.number, "-", entry.part_step, ".safetensors");
}

Path JobStore::SplitFile(const Entry& entry) const {
  return blobs_ / absl::StrCat(entry.number, ".split");
}

}  // namespace cleave
