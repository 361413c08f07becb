#include "core/train/split/saved_split.h"

#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"

#include "core/train/split/row_names.h"

namespace cleave {

v1::SplitIds IdsOf(const PartyData& data, const Split& split, const v1::SplitIds& earlier) {
  v1::SplitIds ids;
  absl::flat_hash_set<std::string_view> seen;
  const auto add = [&](const auto& before, const Rows& rows, const RowNames& names, auto& out) {
    const auto add_one = [&](std::string name) {
      if (!seen.contains(name)) seen.insert(*out.Add() = std::move(name));
    };
    for (const std::string& name : before) add_one(name);
    for (const int64_t row : rows) add_one(names(row));
  };
  const RowNames held_out(data.held_out().dataset);
  add(earlier.train(), split.train, RowNames(data.dataset), *ids.mutable_train());
  add(earlier.validation(), split.validation, held_out, *ids.mutable_validation());
  add(earlier.test(), split.test, held_out, *ids.mutable_test());
  return ids;
}

SavedSplit::SavedSplit(const Dataset& dataset, const v1::SplitIds& ids) {
  absl::flat_hash_map<std::string_view, v1::Split> sides;
  for (const std::string& name : ids.train()) sides[name] = v1::SPLIT_TRAIN;
  for (const std::string& name : ids.validation()) sides[name] = v1::SPLIT_VALIDATION;
  for (const std::string& name : ids.test()) sides[name] = v1::SPLIT_TEST;
  if (sides.empty()) return;
  sides_.resize(dataset.table().rows());
  const RowNames names(dataset);
  for (const int64_t row : dataset.rows_by_key()) {
    if (const auto found = sides.find(names(row)); found != sides.end())
      sides_[row] = found->second;
  }
}

}  // namespace cleave
