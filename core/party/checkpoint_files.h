// Stores the checkpoints of one job as files. The methods match those of Checkpoints, in
// core/checkpoint/checkpoints.h.
#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/base/files.h"

namespace cleave {

// The position of a checkpoint in a job. `round` is the number of the fit: each party counts the
// models that it trains, from 0.
struct Mark {
  int64_t round;
  int64_t step;

  auto operator<=>(const Mark&) const = default;
};

class CheckpointFiles {
 public:
  // `number` is the job's row number in the database.
  CheckpointFiles(Path folder, std::string number)
      : folder_(std::move(folder)), number_(std::move(number)) {}

  absl::Status Save(Mark mark, std::string_view blob) const {
    return WriteFile(FileOf(mark), blob, Readers::kOwner);
  }
  absl::StatusOr<std::string> Load(Mark mark) const { return ReadFile(FileOf(mark)); }
  std::vector<Mark> List() const;
  void Drop(Mark mark) const;
  void DropAll() const;

 private:
  Path FileOf(Mark mark) const;

  Path folder_;
  std::string number_;
};

}  // namespace cleave
