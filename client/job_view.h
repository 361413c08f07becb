// A job's record, for people and for programs.
#pragma once

#include <string>

#include "cleave/v1/job.pb.h"
#include "core/base/document.h"
#include "core/party/job_store.h"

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

}  // namespace cleave
