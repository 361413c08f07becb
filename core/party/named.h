// Helpers shared by the stores of peers, datasets and weights, which all look things up by name.
#pragma once

#include <cstdint>
#include <string_view>

#include "core/party/database.h"

namespace cleave {

// Whether a name that is taken may be given to something else.
enum class Replace : uint8_t { kNo, kYes };

// NOT_FOUND for `name`. It suggests one of the names that `sql` lists, and the `command` that would
// add it.
absl::Status UnknownName(Database& database, const char* sql, std::string_view what,
                         std::string_view name, std::string_view command);

}  // namespace cleave
