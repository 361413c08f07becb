// A leader's request to a partner, checked against the partner's grants and tables.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/job/assignment.h"
#include "core/party/folder.h"
#include "server/partner/peer_call.h"

namespace cleave {

// What a leader asks this party to train, as its grant allows it.
struct Proposal {
  const Grant& grant() const { return grants[0]; }
  // What to tell the leader, once it is admitted.
  v1::Admission Admission(const Link& leader) const;

  Assignment assignment;
  // For its dataset, then for any other that it validates on.
  std::vector<AccessRequest> requests;
  std::vector<Grant> grants;
  std::string purpose;
};

// A proposal that has been found to fit this party's table and its grants' limits.
struct Examined {
  PartyData data;
  WarmStart start;
  // None for a job that only aligns, and for a scorecard.
  std::optional<Network> bottom;
  int64_t width = 0;
};

// Decodes an invitation, and checks it against the grants and `protect`. It reads no table.
absl::StatusOr<Proposal> ReceiveProposal(PeerCall& call, const v1::TrainInvitation& invitation);

// The proposal that a job of a peer last made, under the grants as they are now.
absl::StatusOr<Proposal> StoredProposal(const PartyFolder& party, const v1::Job& record);

// Reads the tables, and describes the job in `entry`. `job_id` is empty for a check. `from` is an
// earlier job's id, or empty.
absl::StatusOr<Examined> Examine(const PartyFolder& party, const Proposal& proposal,
                                 const std::string& job_id, const std::string& from,
                                 AuditEntry& entry);

// The columns that the model reads. The features of a table of events have cells in their names.
std::vector<std::string> ColumnsRead(const PartyData& data);

// PERMISSION_DENIED: one of the grants does not allow this model.
absl::Status AdmitTo(std::span<const Grant> grants, const Bottom& bottom);

// FAILED_PRECONDITION: this party has no part of a job of that id that `leader` led.
absl::Status CheckHoldsPart(const PartyFolder& party, const std::string& leader,
                            const std::string& job_id);

// That part.
absl::StatusOr<Part> PartFor(const PartyFolder& party, const std::string& leader,
                             const std::string& job_id);

}  // namespace cleave
