#include "core/checkpoint/training_progress.h"

#include <algorithm>
#include <stdexcept>
#include <string>

#include "absl/strings/escaping.h"

namespace cleave {

TrainingProgress TrainingProgress::FromJson(const Json& json) {
  TrainingProgress progress = {{json.at("loss"), json.at("rows"), json.at("seconds"),
                                json.at("bytes_sent"), json.at("bytes_received")},
                               json.at("skipped"),
                               json.at("best_step"),
                               json.at("best_value"),
                               json.at("stopped"),
                               json.value("all_seconds", 0.0),
                               json.value("waited", 0.0),
                               json.value("computed", std::vector<double>()),
                               json.value("sent", std::vector<int64_t>()),
                               json.value("received", std::vector<int64_t>())};
  std::string bytes;
  if (!absl::Base64Unescape(json.value("losses", ""), &bytes) || bytes.size() % sizeof(float) > 0) {
    throw std::invalid_argument("its losses are not float32 values in base64.");
  }
  progress.losses.resize(bytes.size() / sizeof(float));
  std::ranges::copy(bytes, reinterpret_cast<char*>(progress.losses.data()));
  return progress;
}

Json TrainingProgress::ToJson() const {
  return {{"loss", sums.loss},
          {"rows", sums.rows},
          {"seconds", sums.seconds},
          {"bytes_sent", sums.bytes_sent},
          {"bytes_received", sums.bytes_received},
          {"skipped", skipped},
          {"best_step", best_step},
          {"best_value", best_value},
          {"stopped", stopped},
          {"all_seconds", seconds},
          {"waited", waited},
          {"computed", computed},
          {"sent", sent},
          {"received", received},
          {"losses", absl::Base64Escape({reinterpret_cast<const char*>(losses.data()),
                                         losses.size() * sizeof(float)})}};
}

}  // namespace cleave
