#include "core/train/split/row_names.h"

#include "absl/strings/str_cat.h"

namespace cleave {

RowNames::RowNames(const Dataset& dataset) : dataset_(dataset), earlier_(dataset.table().rows()) {
  const Rows& rows = dataset.rows_by_key();
  for (size_t i = 1; i < rows.size(); ++i) {
    if (dataset.SameId(rows[i], rows[i - 1])) earlier_[rows[i]] = earlier_[rows[i - 1]] + 1;
  }
}

std::string RowNames::operator()(int64_t row) const {
  if (earlier_[row] == 0) return std::string(dataset_.Key(row));
  return absl::StrCat(dataset_.Key(row), std::string(2, '\0'), earlier_[row]);
}

}  // namespace cleave
