// YAML and JSON documents as one value type.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "nlohmann/json.hpp"

#include "core/base/files.h"
#include "core/base/limits.h"

namespace cleave {

using Json = nlohmann::ordered_json;

// Parses untrusted YAML or JSON, within those of a job. An error gives the line.
//
// A YAML scalar becomes a number or a boolean only if that keeps its spelling, so a column named
// 007 or 1.50 stays as written. Fields reads numbers from text, so `lr: 1e-3` works.
absl::StatusOr<Json> ParseDocument(std::string_view bytes, const Limits& limits = CurrentLimits());

// The bytes of a job file, which is not read if it is above the limit.
absl::StatusOr<std::string> ReadJobFile(const Path& path);

// Reads and parses a file of settings, within the default limits. An error starts with its path.
absl::StatusOr<Json> ReadDocument(const Path& path);

// As YAML, with each innermost list or object on one line.
std::string ToYaml(const Json& object);

}  // namespace cleave
