// In a party with replicas, loads each deployed model before it is asked for, with its tables and
// its links. A daemon that takes over from another then answers at once.
#pragma once

#include <thread>

#include "server/scoring/model_server.h"
#include "server/scoring/warm_up.h"

namespace cleave {

// `warm_up` waits for the models that are deployed at the start. All three must outlive the thread.
std::jthread PreloadModels(const PartyFolder& party, ModelServer& models, WarmUp& warm_up);

}  // namespace cleave
