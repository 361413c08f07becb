// Where a job keeps its checkpoints and results. The daemon puts them in files, and tests in
// memory.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

#include "cleave/v1/job.pb.h"
#include "core/party/checkpoint_files.h"

namespace cleave {

// Keeps a job's checkpoints and results. When a call returns OK, what it was given survives a power
// cut.
class Checkpoints {
 public:
  virtual ~Checkpoints() = default;

  virtual absl::Status Save(Mark mark, std::string_view blob) = 0;
  // In any order.
  virtual std::vector<Mark> List() = 0;
  virtual absl::StatusOr<std::string> Load(Mark mark) = 0;
  // It may come back after a power cut.
  virtual void Drop(Mark mark) = 0;
  // Leader only: every party holds it, which took `seconds`.
  virtual absl::Status Record(Mark mark, double seconds) = 0;

  // The depth of the job's pipeline, which all its attempts and models keep. 0 until it is saved.
  virtual int64_t Depth() = 0;
  virtual absl::Status SaveDepth(int64_t depth) = 0;

  // The leader saves its own once every partner has, and the model exists from then on.
  virtual absl::Status SavePart(int64_t step, std::string_view blob) = 0;
  // Leader only.
  virtual absl::Status SaveSplit(const v1::SplitIds& ids) = 0;
};

}  // namespace cleave
