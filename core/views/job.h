// Formats a job's record as text and JSON.
#pragma once

#include <span>
#include <string>

#include "absl/status/status.h"

#include "cleave/v1/job.pb.h"
#include "core/base/document.h"
#include "core/party/job_records.h"

namespace cleave {

// Why the job is queued, paused or waiting. Empty if it is none of these.
std::string HoldText(const v1::Job& job);

// One line for this party's features, and one for the label's classes.
std::string InputsText(const v1::Job& job);

// The overlap and any split, a line each.
std::string RowsText(const v1::Job& job);

// What `status` prints.
std::string JobText(const v1::Job& job);

// What `status --json` prints, and metrics.json holds.
Json JobJson(const v1::Job& job);

// OK if the job is done or still active. Otherwise its failure, or the reason why it is paused.
absl::Status FailureOf(const v1::Job& job);

// What `jobs` prints, as a table and as JSON.
std::string JobListText(std::span<const v1::Job> jobs);
Json JobListJson(std::span<const v1::Job> jobs);

}  // namespace cleave
