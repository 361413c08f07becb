// A model for the targets that need one.
#pragma once

#include <array>

#include "core/party/folder.h"
#include "tests/support/federation.h"

namespace cleave {

// A bank and a bureau that have trained job-1. The bureau sends two activations, and the bank can
// score without them.
const std::array<MemoryParty, 2>& TrainedPair();

// Makes that bank's folder, with its dataset d, and its model under the alias credit.
PartyFolder BankWithModel(const Path& folder);

}  // namespace cleave
