#include "server/leader/end_notice.h"

#include <algorithm>
#include <limits>

#include "core/session/admission.h"
#include "server/runtime/retry_backoff.h"
#include "server/transport/dial.h"

namespace cleave {
namespace {

// Also true for a partner that is no longer trusted, which can never be told.
bool TellPartner(const PartyFolder& party, const std::string& partner, const v1::Job& job,
                 const std::stop_token& stop) {
  v1::Farewell end;
  end.set_code(job.failure().code());
  end.set_message(job.state() == v1::JOB_STATE_CANCELLED ? "the job was cancelled."
                                                         : "the job has failed.");
  const absl::StatusOr<Card> card = PartnerCard(party, partner);
  const auto tell = [&](Links links) { return TellEnd(party.name(), *links[0], job.id(), end); };
  return !card.ok() || WithPartners(party, {&*card, 1}, stop, tell).ok();
}

}  // namespace

void MarkTold(const std::string& partner, v1::Job& record) {
  auto& untold = *record.mutable_untold();
  untold.erase(std::ranges::remove(untold, partner).begin(), untold.end());
}

void TellPartners(const PartyFolder& party, JobManager& jobs, const std::string& job_id) {
  RetryBackoff backoff(jobs.clock());
  do {
    const absl::StatusOr<v1::Job> job = jobs.Get(job_id, std::numeric_limits<int64_t>::max());
    if (!job.ok() || !job->has_ended()) return;
    const absl::Duration began = jobs.clock().Now();
    bool all = true;
    for (const std::string& partner : job->untold()) {
      if (TellPartner(party, partner, *job, jobs.shutdown_token())) {
        jobs.Amend(job_id, [&](v1::Job& record) { MarkTold(partner, record); }).IgnoreError();
      } else {
        all = false;
      }
    }
    if (all) return;
    backoff.Spend(jobs.clock().Now() - began);
  } while (backoff.Within(party.config().retry) && backoff.Pause(jobs.shutdown_token()));
}

}  // namespace cleave
