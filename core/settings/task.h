// What a model is trained to predict.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace cleave {

enum class Task : uint8_t { kBinary, kMulticlass, kRegression };

struct NamedTask {
  std::string_view name;
  Task task;
};
inline constexpr NamedTask kTasks[] = {
    {"binary", Task::kBinary},
    {"multiclass", Task::kMulticlass},
    {"regression", Task::kRegression},
};

inline std::string_view TaskName(Task task) { return kTasks[static_cast<size_t>(task)].name; }

}  // namespace cleave
