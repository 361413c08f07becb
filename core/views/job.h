// A job's record, for people and for programs.
#pragma once

#include <span>
#include <string>

#include "absl/status/status.h"

#include "cleave/v1/job.pb.h"
#include "core/base/document.h"
#include "core/party/job_records.h"

namespace cleave {

// Why the job is not going on; empty if it is.
std::string HoldText(const v1::Job& job);

// What the job learns from, a line each: this party's features, and the classes.
std::string InputsText(const v1::Job& job);

// The overlap and any split, a line each.
std::string RowsText(const v1::Job& job);

// What `status` prints.
std::string JobText(const v1::Job& job);

// What `status --json` prints, and metrics.json holds.
Json JobJson(const v1::Job& job);

// OK if the job is done or going on; else what it failed with, or why it is paused.
absl::Status FailureOf(const v1::Job& job);

// What `jobs` prints, as a table and as JSON.
std::string JobListText(std::span<const v1::Job> jobs);
Json JobListJson(std::span<const v1::Job> jobs);

}  // namespace cleave
