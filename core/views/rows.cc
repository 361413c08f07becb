#include "core/views/rows.h"

#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

#include "core/base/text.h"

namespace cleave {
namespace {

// "3 unmatched, 1 with a blank id". A count of 0 is left out.
std::string CountsText(std::initializer_list<std::pair<int64_t, std::string_view>> counts) {
  std::vector<std::string> parts;
  for (const auto& [count, what] : counts) {
    if (count > 0) parts.push_back(absl::StrCat(WithCommas(count), " ", what));
  }
  return absl::StrJoin(parts, ", ");
}

std::string UseText(std::string_view title, const v1::Rows& rows) {
  std::string text =
      absl::StrFormat("%s: %s of this party's %s (%.1f%%)", title, WithCommas(rows.matched()),
                      Counted(rows.own(), "row"),
                      100 * static_cast<double>(rows.matched()) / static_cast<double>(rows.own()));
  for (const v1::Overlap& overlap : rows.overlaps()) {
    absl::StrAppend(&text, "; ", overlap.party(), " shares ", WithCommas(overlap.shared()),
                    " of its ", WithCommas(overlap.ids()));
  }
  if (rows.reused()) text += " (alignment reused)";
  if (rows.matched() == rows.own()) return text;
  return absl::StrCat(text, "\nNot used: ",
                      CountsText({{rows.unmatched(), "unmatched"},
                                  {rows.no_label(), "without a label"},
                                  {rows.blank_id(), "with a blank id"},
                                  {rows.repeated_id(), "with a repeated id"},
                                  {rows.forgotten(), "forgotten"}}));
}

Json PartnersJson(const google::protobuf::RepeatedPtrField<v1::Overlap>& overlaps) {
  Json list = Json::array();
  for (const v1::Overlap& overlap : overlaps)
    list.push_back(
        {{"party", overlap.party()}, {"ids", overlap.ids()}, {"shared", overlap.shared()}});
  return list;
}

}  // namespace

std::string OverlapText(const v1::Rows& rows) {
  std::string text = UseText(rows.overlaps().empty() ? "Rows" : "Overlap", rows);
  if (rows.has_validation_dataset()) {
    absl::StrAppend(&text, "\n", UseText("Validation dataset", rows.validation_dataset()));
  }
  return text;
}

std::string OverlapCountsText(const v1::CountOverlapResponse& counts) {
  return absl::StrJoin(counts.overlaps(), "\n", [&](std::string* out, const v1::Overlap& overlap) {
    absl::StrAppendFormat(
        out, "%s holds %s of this party's %s (%.1f%%), and has %s in all.", overlap.party(),
        WithCommas(overlap.shared()), Counted(counts.own_ids(), "id"),
        100 * static_cast<double>(overlap.shared()) / static_cast<double>(counts.own_ids()),
        WithCommas(overlap.ids()));
  });
}

Json OverlapCountsJson(const v1::CountOverlapResponse& counts) {
  return {{"own_ids", counts.own_ids()}, {"partners", PartnersJson(counts.overlaps())}};
}

std::string SplitText(const v1::Rows& rows) {
  return "Split: " + CountsText({{rows.train(), "to train on"},
                                 {rows.validation(), "to validate on"},
                                 {rows.test(), "to compare on"}});
}

Json OverlapJson(const v1::Rows& rows) {
  Json json = {{"own_rows", rows.own()},        {"matched", rows.matched()},
               {"unmatched", rows.unmatched()}, {"no_label", rows.no_label()},
               {"blank_id", rows.blank_id()},   {"repeated_id", rows.repeated_id()},
               {"reused", rows.reused()},       {"partners", PartnersJson(rows.overlaps())}};
  if (rows.forgotten() > 0) json["forgotten"] = rows.forgotten();
  if (rows.has_validation_dataset())
    json["validation_dataset"] = OverlapJson(rows.validation_dataset());
  return json;
}

Json SplitJson(const v1::Rows& rows) {
  Json json = {
      {"matched", rows.matched()}, {"train", rows.train()}, {"validation", rows.validation()}};
  if (rows.test() > 0) json["test"] = rows.test();
  return json;
}

}  // namespace cleave
