#include "core/party/named.h"

#include "core/base/status.h"
#include "core/base/text.h"

namespace cleave {

absl::Status UnknownName(Database& database, const char* sql, std::string_view what,
                         std::string_view name, std::string_view command) {
  ABSL_ASSIGN_OR_RETURN(const auto rows, database.Run(sql));
  const std::vector<std::string> names = FirstColumn(rows);
  return NotFound("there is no ", what, " ", Quoted(name), ". ",
                  names.empty() ? "" : Suggestion(name, names) + " ",
                  "To add it, run: cleave -C DIR ", command);
}

}  // namespace cleave
