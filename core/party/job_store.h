// A party's jobs: their records in the database, and their blobs in files. Safe from any thread.
// Files are named by a job's row number, so that an id from a peer never becomes a path.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cleave/v1/job.pb.h"
#include "core/party/database.h"
#include "core/protocol/part.h"

namespace cleave {

class JobStore {
 public:
  JobStore(Database& database, Path blobs) : database_(database), blobs_(std::move(blobs)) {}

  // A job's record is stored without its epochs, which AddEpoch adds one at a time.
  // ALREADY_EXISTS: the id is taken.
  absl::Status Add(const v1::Job& job) const;
  absl::Status Update(const v1::Job& job) const;
  absl::Status AddEpoch(std::string_view job_id, const v1::Epoch& epoch) const;

  // Without epochs. NOT_FOUND: there is no such job.
  absl::StatusOr<v1::Job> Get(std::string_view job_id) const;
  // Oldest first, without epochs.
  absl::StatusOr<std::vector<v1::Job>> List() const;
  // Adds to `job` its epochs after number `after`.
  absl::Status LoadEpochs(int64_t after, v1::Job& job) const;

  absl::Status SavePart(std::string_view job_id, int64_t step, std::string_view blob) const;
  // FAILED_PRECONDITION: the job saved none. DATA_LOSS: its file is gone or damaged.
  absl::StatusOr<Part> LoadPart(std::string_view job_id) const;

  // Removes the part and the split, and marks the record.
  absl::Status DeletePart(std::string_view job_id) const;

  absl::Status SaveSplit(std::string_view job_id, const v1::SplitIds& ids) const;
  absl::StatusOr<v1::SplitIds> LoadSplit(std::string_view job_id) const;

 private:
  struct Entry {
    std::string number;
    std::string record;
    // Empty until a part is saved.
    std::string part_step;
  };

  absl::StatusOr<Entry> Find(std::string_view job_id) const;
  Path PartFile(const Entry& entry) const;
  Path SplitFile(const Entry& entry) const;

  Database& database_;
  Path blobs_;
};

}  // namespace cleave
