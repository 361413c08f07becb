// A grant, for its owner.
#pragma once

#include <string>

#include "core/party/grant.h"

namespace cleave {

// One line.
std::string GrantText(const Grant& grant);

Json GrantJson(const Grant& grant);

}  // namespace cleave
