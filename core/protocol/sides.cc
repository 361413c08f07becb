#include "core/protocol/sides.h"

#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"

namespace cleave {
namespace {

// A name for each row in use: its key and, if an earlier row has that too, how many do.
class RowNames {
 public:
  explicit RowNames(const Dataset& dataset) : dataset_(dataset), earlier_(dataset.table().rows()) {
    const Rows& rows = dataset.rows_by_key();
    for (size_t i = 1; i < rows.size(); ++i) {
      if (dataset.SameId(rows[i], rows[i - 1])) earlier_[rows[i]] = earlier_[rows[i - 1]] + 1;
    }
  }

  std::string operator()(int64_t row) const {
    if (earlier_[row] == 0) return std::string(dataset_.Key(row));
    return absl::StrCat(dataset_.Key(row), std::string(2, '\0'), earlier_[row]);
  }

 private:
  const Dataset& dataset_;
  std::vector<int32_t> earlier_;
};

}  // namespace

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

EarlierSides::EarlierSides(const Dataset& dataset, const v1::SplitIds& ids) {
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
