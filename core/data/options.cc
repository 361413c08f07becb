#include "core/data/options.h"

#include <algorithm>

#include "core/base/fields.h"
#include "core/base/status.h"

namespace cleave {
namespace {

// Each in the order of its enum.
std::vector<std::string> RepeatsNames() { return {"refuse", "first", "last", "many"}; }
std::vector<std::string> DecimalNames() { return {"auto", "point", "comma"}; }
std::vector<std::string> DateOrderNames() { return {"auto", "dmy", "mdy"}; }

template <typename Enum>
Enum ReadSetting(Fields& fields, std::string_view key, const std::vector<std::string>& names) {
  return static_cast<Enum>(fields.ChoiceIndex(key, names, names[0]));
}

}  // namespace

absl::StatusOr<TableOptions> TableOptions::FromJson(const Json& json) {
  Fields fields(json, "");
  TableOptions options;
  if (fields.Has("id")) options.id = fields.Texts("id");
  if (options.id.empty() || std::ranges::count(options.id, "") > 0) {
    fields.Fail("id", "expected a column's name, or several with commas between them.");
  }
  options.id_rule = fields.Texts("id-rule");
  options.repeats = ReadSetting<Repeats>(fields, "repeats", RepeatsNames());
  options.decimal = ReadSetting<Decimal>(fields, "decimal", DecimalNames());
  options.dates = ReadSetting<DateOrder>(fields, "dates", DateOrderNames());
  options.gaps = fields.Texts("gaps");
  const absl::Status status = fields.Finish();
  if (!status.ok()) return Invalid("--", status.message());
  return options;
}

Json TableOptions::ToJson() const {
  return {{"id", id},
          {"id-rule", id_rule},
          {"repeats", RepeatsNames()[static_cast<size_t>(repeats)]},
          {"decimal", DecimalNames()[static_cast<size_t>(decimal)]},
          {"dates", DateOrderNames()[static_cast<size_t>(dates)]},
          {"gaps", gaps}};
}

}  // namespace cleave
