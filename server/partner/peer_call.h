// One call from a trusted leader, and what the code that answers it has at hand.
#pragma once

#include <vector>

#include "core/link/link.h"
#include "server/jobs/job_manager.h"
#include "server/partner/call_audit.h"
#include "server/transport/trust_watch.h"

namespace cleave {

struct PeerCall {
  // Ends the call within a second once no grant allows one of `requests`, or once `encryption`
  // can no longer be used with the other partners.
  void WatchAccess(std::vector<AccessRequest> requests, const Encryption& encryption);

  const PartyFolder& party;
  JobManager& jobs;
  Link& leader;
  // The link fails with whatever this reports.
  const Interruption& interruption;
  TrustWatch& watch;
  CallAudit audit;
  // Whether the call has become an attempt at a job.
  bool has_job = false;
};

}  // namespace cleave
