#include "core/party/weight_store.h"

#include <utility>

#include "core/base/status.h"
#include "core/base/text.h"

namespace cleave {

absl::Status WeightStore::Put(const std::string& name, std::string_view bytes,
                              Replace replace) const {
  ABSL_RETURN_IF_ERROR(CheckName("name of weights", name));
  ABSL_ASSIGN_OR_RETURN(const auto others,
                        database_.Run("SELECT 1 FROM weights WHERE name = ? AND file != ?",
                                      {name, Database::Bytes{bytes}}));
  if (!others.empty() && replace == Replace::kNo) {
    return AlreadyExists(
        "There are weights ", Quoted(name),
        " already. Choose another name, or add --replace, which keeps their grants.");
  }
  return database_
      .Run("INSERT OR REPLACE INTO weights VALUES (?, ?)", {name, Database::Bytes{bytes}})
      .status();
}

absl::StatusOr<std::string> WeightStore::Get(const std::string& name) const {
  ABSL_ASSIGN_OR_RETURN(auto rows,
                        database_.Run("SELECT file FROM weights WHERE name = ?", {name}));
  if (!rows.empty()) return std::move(rows[0][0]);
  return UnknownName(database_, "SELECT name FROM weights", "file of weights", name,
                     absl::StrCat("weights add ", ShellWord(name), " FILE"));
}

}  // namespace cleave
