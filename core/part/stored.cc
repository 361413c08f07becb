#include "core/part/stored.h"

#include <utility>

#include "core/base/status.h"

namespace cleave {

absl::StatusOr<Part> LoadPart(const JobRecords& jobs, std::string_view job_id) {
  ABSL_ASSIGN_OR_RETURN(const StoredPart stored, jobs.ReadPart(job_id));
  return At(stored.file.string(), DecodePart(stored.blob, job_id, stored.step));
}

absl::StatusOr<Safetensors> LoadWeights(const WeightStore& store, const std::string& name) {
  ABSL_ASSIGN_OR_RETURN(const std::string bytes, store.Get(name));
  return DecodeSafetensors(bytes);
}

absl::StatusOr<WeightsFile> WeightsFile::Read(const Path& file) {
  ABSL_ASSIGN_OR_RETURN(std::string bytes, ReadFile(file, WeightStore::kLargestFile));
  ABSL_ASSIGN_OR_RETURN(Safetensors weights, At(file.string(), DecodeWeights(bytes)));
  return WeightsFile{std::move(bytes), std::move(weights)};
}

}  // namespace cleave
