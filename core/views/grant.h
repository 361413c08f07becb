// Formats a grant for the dataset's owner, as text and JSON.
#pragma once

#include <string>

#include "core/party/grant.h"

namespace cleave {

// One line.
std::string GrantText(const Grant& grant);

Json GrantJson(const Grant& grant);

}  // namespace cleave
