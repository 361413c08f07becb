// Honours a person's request to be forgotten.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/owner/receipt.h"
#include "core/party/folder.h"

namespace cleave {

// The lines of `text` that are not blank.
std::vector<std::string> IdsOnLines(std::string_view text);

// Keeps the people with these ids, written as `score` takes them, out of every later use of the
// dataset. That is on disk before the table and the jobs are read for the receipt.
// INVALID_ARGUMENT, and nobody is forgotten: an id is blank, or has the wrong number of parts.
absl::StatusOr<ErasureReceipt> Forget(const PartyFolder& party, const std::string& dataset,
                                      std::span<const std::string> ids);

}  // namespace cleave
