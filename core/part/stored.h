// Decodes the models and weights that a party's folder keeps as bytes.
#pragma once

#include <string>
#include <string_view>

#include "core/part/part.h"
#include "core/party/job_records.h"
#include "core/party/weight_store.h"

namespace cleave {

// FAILED_PRECONDITION: the job saved none. DATA_LOSS: its file is gone or damaged.
absl::StatusOr<Part> LoadPart(const JobRecords& jobs, std::string_view job_id);

// NOT_FOUND, with the command that would add them.
absl::StatusOr<Safetensors> LoadWeights(const WeightStore& store, const std::string& name);

// A safetensors file that has been checked, for WeightStore::Put.
struct WeightsFile {
  static absl::StatusOr<WeightsFile> Read(const Path& file);

  std::string bytes;
  Safetensors weights;
};

}  // namespace cleave
