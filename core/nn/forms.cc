#include "core/nn/forms.h"

#include <algorithm>
#include <utility>

#include "absl/strings/numbers.h"

#include "core/base/fields.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/base/unicode.h"

namespace cleave {
namespace {

absl::Status RefuseCode(const std::string& place, std::string_view what) {
  return Invalid(
      place, ": ", what, " would import Python code, and a job loads no code, because ",
      "other organisations run it. Build it from PyTorch's own parts, or register a C++ ",
      "module as a layer.");
}

absl::StatusOr<Json> FromItem(const Json& item, std::string_view key, std::string_view module,
                              const std::string& place) {
  Fields fields(item, place);
  const std::string given = fields.Text("module_name");
  const std::string name = fields.Text("item_name");
  const Json& kwargs = fields.Optional("kwargs");
  if (fields.Has("source")) return RefuseCode(place, "its source");
  ABSL_RETURN_IF_ERROR(fields.Finish());

  Fields arguments(kwargs, fields.Place("kwargs"));
  if (name == "load_seq" && key == "layer" && (given.starts_with("fate.") || given == module)) {
    const Json& layers = arguments.Required("seq_conf", R"({"0": LAYER, "1": LAYER})");
    ABSL_RETURN_IF_ERROR(arguments.Finish());
    return layers;
  }
  ABSL_RETURN_IF_ERROR(arguments.status());
  if (given != module && !given.starts_with(absl::StrCat(module, "."))) {
    return RefuseCode(place,
                      absl::StrCat("the module ", Quoted(given), ", not being ", module, ","));
  }
  Json dict = {{key, name}};
  for (const auto& [argument, value] : kwargs.items()) dict.emplace(argument, Json(value));
  return dict;
}

}  // namespace

absl::StatusOr<Json> PlainDict(const Json& dict, std::string_view key, std::string_view module,
                               const std::string& place) {
  for (const char* custom : {"CustModel", "CustLoss"}) {
    if (dict.contains(key) && dict.at(key) == custom) return RefuseCode(place, custom);
  }
  return dict.contains("item_name") ? FromItem(dict, key, module, place) : dict;
}

std::optional<std::vector<NetworkEntry>> NetworkEntries(const Json& network,
                                                        const std::string& place) {
  std::vector<NetworkEntry> entries;
  if (network.is_array()) {
    for (const Json& entry : network) entries.push_back({&entry, Indexed(place, entries.size())});
    return entries;
  }
  if (!network.is_object() || !std::ranges::all_of(network, &Json::is_structured)) {
    return std::nullopt;
  }
  std::vector<std::pair<int64_t, NetworkEntry>> keyed;
  bool numbered = true;
  for (const auto& [key, entry] : network.items()) {
    int64_t position = 0;
    numbered &= absl::SimpleAtoi(key.substr(0, key.find('-')), &position);
    keyed.emplace_back(position, NetworkEntry{&entry, absl::StrCat(place, ".", Printable(key))});
  }
  if (numbered) std::ranges::stable_sort(keyed, {}, [](const auto& pair) { return pair.first; });
  for (auto& [position, entry] : keyed) entries.push_back(std::move(entry));
  return entries;
}

}  // namespace cleave
