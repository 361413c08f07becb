// A party's jobs: their records in the database, and their blobs in files. Safe from any thread.
// Files are named by a job's row number, so that an id from a peer never becomes a path.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cleave/v1/admin.pb.h"
#include "core/party/checkpoint_files.h"
#include "core/party/database.h"

namespace cleave {

// The name that commands, logs and metrics show, such as "done".
std::string StateName(v1::JobState state);

// The blob of a finished model. core/part/stored.h decodes it.
struct StoredPart {
  Path file;
  int64_t step;
  std::string blob;
};

class JobRecords {
 public:
  JobRecords(Database& database, const Path& folder);

  // A job's record is stored without its epochs, which AddEpoch adds one at a time. At the leader,
  // the `request` is stored too. ALREADY_EXISTS: the id or the request's id is taken.
  absl::Status Add(const v1::Job& job, const v1::TrainRequest& request) const;
  absl::Status Update(const v1::Job& job) const;
  absl::Status AddEpoch(std::string_view job_id, const v1::Epoch& epoch) const;

  // Without epochs. NOT_FOUND: there is no such job.
  absl::StatusOr<v1::Job> Get(std::string_view job_id) const;
  absl::StatusOr<v1::TrainRequest> RequestOf(std::string_view job_id) const;
  // The id of the job that a request with this id made, if any.
  absl::StatusOr<std::optional<std::string>> FindRequest(std::string_view request_id) const;
  // Oldest first, without epochs: at most `limit` of the jobs that came after the one with the id
  // `after`, which may be empty. A negative `limit` means no limit. NOT_FOUND: there is no such
  // job.
  absl::StatusOr<std::vector<v1::Job>> List(std::string_view after = "", int64_t limit = -1) const;
  // The same, but newest first: the jobs that came before the one with the id `before`.
  absl::StatusOr<std::vector<v1::Job>> ListNewestFirst(std::string_view before,
                                                       int64_t limit) const;
  // Visits every job, a page at a time, until `visit` fails.
  absl::Status ForEach(const std::function<absl::Status(const v1::Job&)>& visit) const;
  // Adds to `job` its epochs after number `after`.
  absl::Status LoadEpochs(int64_t after, v1::Job& job) const;

  absl::Status SavePart(std::string_view job_id, int64_t step, std::string_view blob) const;
  absl::StatusOr<bool> HasPart(std::string_view job_id) const;
  // FAILED_PRECONDITION: the job saved no part. DATA_LOSS: its file is gone.
  absl::StatusOr<StoredPart> ReadPart(std::string_view job_id) const;
  // At most `bytes` of the part's blob, from `offset` on.
  absl::StatusOr<StoredPart> ReadPartPiece(std::string_view job_id, int64_t offset,
                                           size_t bytes) const;

  // Removes the part, the split and the checkpoints.
  absl::Status DeletePart(std::string_view job_id) const;

  absl::StatusOr<CheckpointFiles> CheckpointsOf(std::string_view job_id) const;

  // Removes what a crash left half written. No job may be running.
  absl::Status Tidy() const;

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
  Path checkpoints_;
};

}  // namespace cleave
