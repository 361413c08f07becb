// Loads the parts and registered weights that a party's folder stores.
#pragma once

#include <string>
#include <string_view>

#include "core/part/part.h"
#include "core/party/job_records.h"
#include "core/party/weight_store.h"

namespace cleave {

// FAILED_PRECONDITION: the job saved no part. DATA_LOSS: the part's file is gone or damaged.
absl::StatusOr<Part> LoadPart(const JobRecords& jobs, std::string_view job_id);

// NOT_FOUND: no weights have that name. The message gives the command that would add them.
absl::StatusOr<Safetensors> LoadWeights(const WeightStore& store, const std::string& name);

// A safetensors file that has been checked, for WeightStore::Put.
struct WeightsFile {
  static absl::StatusOr<WeightsFile> Read(const Path& file);

  std::string bytes;
  Safetensors weights;
};

}  // namespace cleave
