// What a partner checks and counts before a finished model predicts or scores with a dataset.
#pragma once

#include <string>

#include "core/part/part.h"
#include "server/partner/peer_call.h"

namespace cleave {

// The grant that allows `request` with `part` now. It changes nothing.
absl::StatusOr<Grant> GrantForPart(const PartyFolder& party, const AccessRequest& request,
                                   const Part& part);

// Once for each call. A model counts against the grant of every dataset that it is used on. Under a
// protected grant with `approval`, its first use on a dataset is refused until the owner approves
// it.
absl::Status BeginUse(PeerCall& call, const Grant& grant, const Part& part);

// The names of the table's columns that `part` reads.
std::vector<std::string> ColumnsNeeded(const Part& part);

// What counts as one person against the grant: the key and, for events above open, the time too.
std::string PersonAt(const Grant& grant, std::string_view key, std::span<const int64_t> times,
                     size_t position);

// Counts the people of `rows` against the grant, as ReleaseLedger::CountPeople does. `times` has
// one for each row, or is empty.
absl::Status CountPeople(const PartyFolder& party, const Grant& grant, const Dataset& dataset,
                         const Rows& rows, std::span<const int64_t> times);

// These two are for the UsageLedger.
UsageKey UsageToday(const Grant& grant, const std::string& job_id, std::string_view use);
People PeopleOf(const PartyFolder& party, const Grant& grant, const Dataset& dataset,
                const Rows& rows);

// Tells the owner, in the log and the job's status, which columns of a table have drifted.
void ReportDrift(PeerCall& call, const std::string& job_id, v1::PartyDrift drift);

}  // namespace cleave
