// The interface to the storage of a job's checkpoints and results. The daemon uses files, and tests
// use memory.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

#include "cleave/v1/job.pb.h"
#include "core/party/checkpoint_files.h"

namespace cleave {

// When a call returns OK, the data that it was given survives a power cut.
class Checkpoints {
 public:
  virtual ~Checkpoints() = default;

  virtual absl::Status Save(Mark mark, std::string_view blob) = 0;
  // In any order.
  virtual std::vector<Mark> List() = 0;
  virtual absl::StatusOr<std::string> Load(Mark mark) = 0;
  // Not durable: the checkpoint may reappear after a power cut.
  virtual void Drop(Mark mark) = 0;
  // Leader only: records that every party holds this checkpoint, and that saving it took `seconds`.
  virtual absl::Status Record(Mark mark, double seconds) = 0;

  // The job's pipeline depth, which is the same in all its attempts and fits. 0 until it is saved.
  virtual int64_t Depth() = 0;
  virtual absl::Status SaveDepth(int64_t depth) = 0;

  // The leader saves its own once every partner has, and the model exists from then on.
  virtual absl::Status SavePart(int64_t step, std::string_view blob) = 0;
  // Leader only.
  virtual absl::Status SaveSplit(const v1::SplitIds& ids) = 0;
};

}  // namespace cleave
