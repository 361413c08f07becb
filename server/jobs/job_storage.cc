#include "server/jobs/job_storage.h"

#include "core/base/status.h"
#include "server/jobs/crash_count.h"

namespace cleave {

absl::Status FolderFailure(const absl::Status& status, std::string_view advice) {
  const Cause cause = CauseOf(status);
  if (status.ok() || (cause != Cause::kUnknown && cause != Cause::kBadInput)) return status;
  return Error(Cause::kFolderUnusable, status.message(), advice);
}

absl::Status JobStorage::Save(Mark mark, std::string_view blob) {
  ABSL_RETURN_IF_ERROR(FolderFailure(job_.checkpoint_files().Save(mark, blob)));
  return ClearCrashCount(job_);
}

absl::StatusOr<std::string> JobStorage::Load(Mark mark) {
  absl::StatusOr<std::string> blob = job_.checkpoint_files().Load(mark);
  if (blob.ok() || absl::IsNotFound(blob.status())) return blob;
  return FolderFailure(blob.status(), " To go back to an older checkpoint, delete it and resume.");
}

absl::Status JobStorage::Record(Mark mark, double seconds) {
  job_.Edit([&](v1::Job& record) {
    v1::CheckpointTally& tally = *record.mutable_checkpoints();
    tally.set_count(tally.count() + 1);
    tally.set_seconds(tally.seconds() + seconds);
    tally.set_round(mark.round);
    tally.set_step(mark.step);
  });
  return job_.Store();
}

absl::Status JobStorage::SaveDepth(int64_t depth) {
  job_.Edit([&](v1::Job& record) { record.set_pipeline(depth); });
  return job_.Store();
}

absl::Status JobStorage::SavePart(int64_t step, std::string_view blob) {
  // A leader that crashes with its part saved has only to mark the record as done.
  ABSL_RETURN_IF_ERROR(job_.Store());
  return FolderFailure(party_.jobs().SavePart(job_.id(), step, blob));
}

absl::Status JobStorage::SaveSplit(const v1::SplitIds& ids) {
  return FolderFailure(party_.jobs().SaveSplit(job_.id(), ids));
}

}  // namespace cleave
