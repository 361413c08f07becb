// What a daemon does when a leader calls: check the grant, then play the partner's role.
#pragma once

#include "core/protocol/link.h"
#include "server/job_board.h"
#include "server/lookup_service.h"
#include "server/silence.h"

namespace cleave {

// Serves one conversation with a trusted peer, closes the link, and logs what went wrong.
void ServeLeader(const Party& party, JobBoard& board, Allowances& allowances, Link& leader,
                 const Silence& silence);

}  // namespace cleave
