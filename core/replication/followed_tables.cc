#include "core/replication/followed_tables.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "absl/strings/substitute.h"

#include "core/base/status.h"

namespace cleave {
namespace {

// A * marks a BLOB. A later release may add tables and last columns, which an earlier one ignores.
constexpr struct Followed {
  std::string_view name;
  std::string_view columns;
} kFollowed[] = {
    {"peers", "name address certificate fingerprint proxy"},
    {"peer_replicas", "name addresses"},
    {"next_certificates", "replaces certificate fingerprint"},
    {"datasets", "name file options"},
    {"grants", "peer dataset terms"},
    {"applications", "name fingerprint"},
    {"application_terms", "fingerprint models max_rate"},
    {"erasures", "number dataset *keys *ids *loose_ids"},
    {"released_models", "peer dataset job fit"},
    {"model_versions", "job version"},
    {kLookupKeysTable, "number peer dataset job *id *key version reasons confirmed"},
    {kDeploymentsTable, "number alias *record"},
};

// `model_versions` does the same for each job that has a part.
constexpr const char* kModelTracking[] = {
    R"sql(CREATE TRIGGER IF NOT EXISTS track_models AFTER UPDATE ON jobs
      WHEN OLD.part_step IS NOT NULL OR NEW.part_step IS NOT NULL BEGIN
        DELETE FROM model_versions WHERE job = NEW.id;
        INSERT INTO model_versions SELECT NEW.id, random() WHERE NEW.part_step IS NOT NULL;
      END)sql",
    "INSERT OR IGNORE INTO model_versions SELECT id, random() FROM jobs WHERE part_step IS NOT "
    "NULL",
};

// `plain` or `blob` for each column, with its name for $0 and its position for $1.
std::string EachColumn(const Followed& table, std::string_view plain, std::string_view blob) {
  std::vector<std::string> parts;
  for (std::string_view column : absl::StrSplit(table.columns, ' ')) {
    const bool is_blob = absl::ConsumePrefix(&column, "*");
    parts.push_back(absl::Substitute(is_blob ? blob : plain, column, parts.size()));
  }
  return absl::StrJoin(parts, ", ");
}

absl::StatusOr<int64_t> VersionOf(Database& database, const Followed& table) {
  return database.Number("SELECT version FROM table_versions WHERE name = ?", {table.name});
}

}  // namespace

absl::Status TrackFollowedTables(Database& database) {
  for (const Followed& table : kFollowed) {
    ABSL_RETURN_IF_ERROR(
        database.Run("INSERT OR IGNORE INTO table_versions VALUES (?, random())", {table.name})
            .status());
    for (const char* event : {"insert", "update", "delete"}) {
      const std::string trigger = absl::Substitute(
          "CREATE TRIGGER IF NOT EXISTS track_$0_$1 AFTER $1 ON $0 BEGIN UPDATE table_versions SET "
          "version = random() WHERE name = '$0'; END",
          table.name, event);
      ABSL_RETURN_IF_ERROR(database.Run(trigger.c_str()).status());
    }
  }
  for (const char* sql : kModelTracking) ABSL_RETURN_IF_ERROR(database.Run(sql).status());
  return absl::OkStatus();
}

absl::Status ExportChangedTables(Database& database, const v1::SyncRequest& request,
                                 v1::SyncResponse& response) {
  for (const Followed& table : kFollowed) {
    const auto theirs = request.versions().find(table.name);
    ABSL_ASSIGN_OR_RETURN(const int64_t version, VersionOf(database, table));
    if (theirs == request.versions().end() || theirs->second == version) continue;
    const std::string sql = absl::Substitute("SELECT json_group_array(json_array($0)) FROM $1",
                                             EachColumn(table, "$0", "hex($0)"), table.name);
    ABSL_ASSIGN_OR_RETURN(auto rows, database.Run(sql.c_str()));
    v1::FollowedTable& copy = *response.add_tables();
    copy.set_name(table.name);
    copy.set_version(version);
    copy.set_rows(std::move(rows.at(0)[0]));
  }
  return absl::OkStatus();
}

absl::Status ListTableVersions(Database& database, v1::SyncRequest& request) {
  for (const Followed& table : kFollowed) {
    ABSL_ASSIGN_OR_RETURN((*request.mutable_versions())[table.name], VersionOf(database, table));
  }
  return absl::OkStatus();
}

absl::Status ImportTable(Database& database, const v1::FollowedTable& table) {
  const Followed* const own = std::ranges::find(kFollowed, table.name(), &Followed::name);
  if (own == std::end(kFollowed))
    return absl::InternalError("the primary sent a table that was not asked for.");
  ABSL_RETURN_IF_ERROR(database.Run(absl::StrCat("DELETE FROM ", own->name).c_str()).status());
  const std::string sql = absl::Substitute("INSERT INTO $0 ($1) SELECT $2 FROM json_each(?)",
                                           own->name, EachColumn(*own, "$0", "$0"),
                                           EachColumn(*own, "value->>$1", "unhex(value->>$1)"));
  ABSL_RETURN_IF_ERROR(database.Run(sql.c_str(), {table.rows()}).status());
  return database
      .Run("INSERT OR REPLACE INTO table_versions VALUES (?, ?)", {own->name, table.version()})
      .status();
}

}  // namespace cleave
