// Parses YAML and JSON documents into one value type, and writes YAML.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "nlohmann/json.hpp"

#include "core/base/files.h"
#include "core/base/limits.h"

namespace cleave {

using Json = nlohmann::ordered_json;

// Parses untrusted YAML or JSON, within the size and depth limits for a job file. An error gives
// the line.
//
// A YAML scalar becomes a number or a boolean only if that keeps its spelling, so a column named
// 007 or 1.50 stays as written. Fields reads numbers from text, so `lr: 1e-3` works.
absl::StatusOr<Json> ParseDocument(std::string_view bytes, const Limits& limits = CurrentLimits());

// Reads the bytes of a job file. A file above limits.job_bytes is refused without being read.
absl::StatusOr<std::string> ReadJobFile(const Path& path);

// Reads and parses a file of settings, within the default limits. An error starts with its path.
absl::StatusOr<Json> ReadDocument(const Path& path);

// Formats `object` as YAML, with each innermost list or object on one line.
std::string ToYaml(const Json& object);

}  // namespace cleave
