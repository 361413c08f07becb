// Live scoring as JSON over HTTP. server/http/openapi.json describes it.
#pragma once

#include "server/http/http_server.h"
#include "server/scoring/application_scorer.h"
#include "server/scoring/warm_up.h"

namespace cleave {

// All four must outlive the result.
HttpRouter ScoringApi(const PartyFolder& party, const JobManager& jobs, ApplicationScorer& scorer,
                      const WarmUp& warm_up);

}  // namespace cleave
