// Checks the way to a peer, a step at a time, and says whose a failure is to fix.
#pragma once

#include <stop_token>

#include "cleave/v1/admin.pb.h"
#include "core/party/folder.h"

namespace cleave {

// Stops at the first failure that later steps depend on. Certificates' dates are always checked.
// A `quick` one sends no filler, and so measures nothing.
v1::Diagnosis Diagnose(const PartyFolder& party, const Card& peer, bool quick,
                       const std::stop_token& stop);

}  // namespace cleave
