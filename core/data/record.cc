#include "core/data/record.h"

#include "core/base/status.h"
#include "core/data/formats/table_builder.h"

namespace cleave {
namespace {

absl::StatusOr<Table> BuildRecord(const Record& record, TableBuilder& builder) {
  // With this separator, an ambiguous number such as 1,234 is flagged instead of being guessed.
  FileHeader header = {.unit = "row", .separator = '\t'};
  for (const auto& [name, field] : record) header.names.push_back(name);
  ABSL_RETURN_IF_ERROR(builder.SetHeader(header));
  const auto fill = [&](size_t position, ChunkBuilder& chunk) {
    const Field& field = record[position].second;
    if (const auto* text = std::get_if<std::string>(&field)) chunk.AddText(*text);
    if (const auto* number = std::get_if<double>(&field)) chunk.SetNumbers({*number});
    if (const auto* list = std::get_if<std::vector<double>>(&field)) chunk.AddList(*list);
    return absl::OkStatus();
  };
  ABSL_ASSIGN_OR_RETURN(TableBuilder::Draft draft, builder.MakeBlock(1, fill));
  draft.block.first_line = 1;
  ABSL_RETURN_IF_ERROR(builder.Append(std::move(draft)));
  std::vector<std::string> unread;
  return builder.Finish(unread);
}

}  // namespace

absl::StatusOr<Table> RecordTable(const Record& record, TableOptions options) {
  const Path name = "the applicant";
  options.id.clear();
  Hindsight hindsight;
  for (bool again = false;; again = true) {
    TableBuilder builder(name, options, {}, hindsight);
    builder.Open(name);
    absl::StatusOr<Table> table = BuildRecord(record, builder);
    if (again || !absl::IsAborted(table.status())) return table;
  }
}

}  // namespace cleave
