#include "core/party/checkpoint_files.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace cleave {

std::vector<Mark> CheckpointFiles::List() const {
  std::vector<Mark> marks;
  std::error_code absent;
  for (const Path& file : std::filesystem::directory_iterator(folder_, absent)) {
    const std::vector<std::string> parts = absl::StrSplit(file.stem().string(), '-');
    Mark mark = {};
    if (parts.size() == 3 && absl::SimpleAtoi(parts[1], &mark.round) &&
        absl::SimpleAtoi(parts[2], &mark.step) && file == FileOf(mark)) {
      marks.push_back(mark);
    }
  }
  return marks;
}

void CheckpointFiles::Drop(Mark mark) const {
  std::error_code ignored;
  remove(FileOf(mark), ignored);
}

void CheckpointFiles::DropAll() const {
  for (const Mark mark : List()) Drop(mark);
}

Path CheckpointFiles::FileOf(Mark mark) const {
  return folder_ / absl::StrCat(number_, "-", mark.round, "-", mark.step, ".safetensors");
}

}  // namespace cleave
