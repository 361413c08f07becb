#include "server/scoring/lookup_service.h"

#include <algorithm>

#include "core/base/status.h"
#include "core/serving/lookups.h"
#include "server/partner/model_use.h"
#include "server/scoring/private_lookup_service.h"
#include "server/scoring/served_part.h"
#include "server/scoring/tally.h"

namespace cleave {
namespace {

// Counts the people among `keys` against the grant. Blanks the keys of those that it has no room
// for, and returns their positions.
absl::StatusOr<std::vector<size_t>> CountKeys(const PartyFolder& party, const Grant& grant,
                                              const LiveTable& table,
                                              std::vector<std::string>& keys,
                                              std::span<const int64_t> times) {
  std::vector<size_t> places;
  std::vector<std::string> held;
  for (size_t i = 0; i < keys.size() && grant.max_people > 0; ++i) {
    if (!table.Holds(keys[i])) continue;
    places.push_back(i);
    held.push_back(PersonAt(grant, keys[i], times, i));
  }
  if (held.empty()) return places;
  ABSL_ASSIGN_OR_RETURN(std::vector<size_t> refused,
                        party.releases().CountPeopleWithinLimit(
                            grant, std::vector<std::string_view>(held.begin(), held.end())));
  for (size_t& place : refused) {
    place = places[place];
    keys[place].clear();
  }
  return refused;
}

absl::Status ServePlainLookups(PeerCall& call, ServedPart& served, RateLimiter& rate_limiter) {
  const PartyFolder& party = call.party;
  Link& leader = call.leader;
  const Grant& grant = served.grant();
  ServedTable& table = served.table();
  Tally tally(call, kUseScore);
  const LiveTable* current = nullptr;
  const auto look = [&](std::vector<std::string> keys,
                        std::span<int64_t> times) -> absl::StatusOr<RowCuts> {
    ABSL_RETURN_IF_ERROR(served.Recheck(keys.empty()).status());
    const int64_t taken = rate_limiter.Take(grant, std::ssize(keys), party.replication().daemons());
    std::fill(keys.begin() + taken, keys.end(), "");
    RoundTimes(grant.rounding(), times);
    // A lookup without keys comes from `deploy`.
    ABSL_ASSIGN_OR_RETURN(current, keys.empty() ? table.Latest() : table.Current());
    ABSL_ASSIGN_OR_RETURN(const std::vector<size_t> refused,
                          CountKeys(party, grant, *current, keys, times));
    RowCuts cuts = current->Look(keys, times);
    for (const size_t place : refused)
      cuts.outcomes[place] =
          leader.PeerHas(kGrantLevels) ? v1::OUTCOME_OVER_PEOPLE : v1::OUTCOME_OVER_RATE;
    std::fill(cuts.outcomes.begin() + taken, cuts.outcomes.end(), v1::OUTCOME_OVER_RATE);
    std::vector<Asked> answered;
    for (size_t i = 0; i < keys.size(); ++i) {
      if (cuts.outcomes[i] == v1::OUTCOME_CUT) answered.push_back({std::move(keys[i])});
    }
    served.monitor().AddRequests(answered);
    tally.Add(std::ssize(answered),
              leader.traffic().sent + static_cast<int64_t>(cuts.values.nbytes()), answered);
    return cuts;
  };
  const auto contribute = [&](const std::vector<std::string>& keys, std::span<const int64_t> times,
                              const RowCuts& cuts) -> absl::StatusOr<Contributions> {
    if (!served.gives_reasons()) return Contributions();
    tally.AddReasons();
    return current->ContributionsTo(keys, times, cuts);
  };
  return PartnerLookups(leader, served.part(), SignerFor(party), {look, contribute});
}

}  // namespace

absl::Status ServeLookups(PeerCall& call, const v1::Invitation& invitation,
                          RateLimiter& rate_limiter, WarmUp& warm_up) {
  const DeviceScope compute = call.jobs.Compute();
  const bool sends_table = invitation.has_private_table();
  const bool hides_ids = sends_table || invitation.score().private_lookups();
  call.audit.entry().dataset =
      (sends_table ? invitation.private_table() : invitation.score()).dataset();
  auto loading = warm_up.Loading();
  ABSL_ASSIGN_OR_RETURN(const std::unique_ptr<ServedPart> served,
                        ServedPart::Open(call, hides_ids));
  std::move(loading).Invoke();
  UseComputeThreads(1);
  if (sends_table) return ServePrivateTable(call, *served);
  return (hides_ids ? ServePrivateLookups : ServePlainLookups)(call, *served, rate_limiter);
}

}  // namespace cleave
