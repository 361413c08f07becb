#include "core/align/alignment_store.h"

#include "core/base/status.h"

namespace cleave {

absl::StatusOr<std::optional<v1::KeptAlignment>> AlignmentStore::Find(const Digest& key) {
  ABSL_ASSIGN_OR_RETURN(const auto rows,
                        database_.Run("SELECT record FROM alignments WHERE key = ?",
                                      {Database::Bytes{AsChars(key)}}));
  v1::KeptAlignment alignment;
  if (rows.empty() || !alignment.ParseFromString(rows[0][0])) return std::nullopt;
  return alignment;
}

absl::Status AlignmentStore::Keep(const Digest& key, const v1::KeptAlignment& alignment) {
  constexpr int64_t kMostKept = 64;
  const std::string record = alignment.SerializeAsString();
  ABSL_RETURN_IF_ERROR(database_
                           .Run("INSERT OR REPLACE INTO alignments (key, record) VALUES (?, ?)",
                                {Database::Bytes{AsChars(key)}, Database::Bytes{record}})
                           .status());
  return database_
      .Run(
          "DELETE FROM alignments WHERE number NOT IN "
          "(SELECT number FROM alignments ORDER BY number DESC LIMIT ?)",
          {kMostKept})
      .status();
}

}  // namespace cleave
