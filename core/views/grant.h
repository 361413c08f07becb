// Formats a grant for the dataset's owner, as text and JSON.
#pragma once

#include <string>
#include <vector>

#include "core/party/grant.h"
#include "core/party/ledgers/release_ledger.h"

namespace cleave {

// One line.
std::string GrantText(const Grant& grant);

// A sentence to append to that line, on what has been counted against the grant's limits. Empty if
// nothing has.
std::string ReleasedText(const Grant& grant, const Released& released);

// A line for each term in which the grant `now` allows more than the `earlier` one did.
std::vector<std::string> Widenings(const Grant& earlier, const Grant& now);

Json GrantJson(const Grant& grant);
// The same, with what has been counted against its limits.
Json GrantJson(const Grant& grant, const Released& released);

}  // namespace cleave
