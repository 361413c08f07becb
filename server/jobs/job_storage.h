// The training protocol's Checkpoints, in a party's folder. Used by the job's thread.
#pragma once

#include <string>
#include <vector>

#include "core/checkpoint/checkpoints.h"
#include "server/jobs/active_job.h"

namespace cleave {

// Gives a failure to read or write the folder a cause that keeps the job's checkpoints.
absl::Status FolderFailure(const absl::Status& status, std::string_view advice = "");

class JobStorage final : public Checkpoints {
 public:
  // Both must outlive this.
  JobStorage(const PartyFolder& party, ActiveJob& job) : party_(party), job_(job) {}

  absl::Status Save(Mark mark, std::string_view blob) override;
  std::vector<Mark> List() override { return job_.checkpoint_files().List(); }
  absl::StatusOr<std::string> Load(Mark mark) override;
  void Drop(Mark mark) override { job_.checkpoint_files().Drop(mark); }
  absl::Status Record(Mark mark, double seconds) override;
  int64_t Depth() override { return job_.Snapshot().pipeline(); }
  absl::Status SaveDepth(int64_t depth) override;
  absl::Status SavePart(int64_t step, std::string_view blob) override;
  absl::Status SaveSplit(const v1::SplitIds& ids) override;

 private:
  const PartyFolder& party_;
  ActiveJob& job_;
};

}  // namespace cleave
