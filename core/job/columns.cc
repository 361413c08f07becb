#include "core/job/columns.h"

#include <algorithm>
#include <set>
#include <utility>

#include "core/base/fields.h"
#include "core/base/status.h"
#include "core/base/text.h"

namespace cleave {
namespace {

absl::StatusOr<std::vector<size_t>> SelectFeatures(const PartyBlock& block, const Dataset& dataset,
                                                   std::optional<size_t> label) {
  std::set<size_t> excluded;
  if (label) excluded.insert(*label);
  for (size_t i = 0; i < block.exclude.size(); ++i) {
    if (block.exclude[i] == dataset.id_column()) continue;
    ABSL_ASSIGN_OR_RETURN(const size_t column,
                          dataset.Column(block.exclude[i], Indexed(block.place + ".exclude", i)));
    excluded.insert(column);
  }
  std::vector<size_t> features;
  if (block.bottom.is_null()) return features;

  for (size_t i = 0; i < block.columns.size(); ++i) {
    const std::string place = Indexed(block.place + ".columns", i);
    ABSL_ASSIGN_OR_RETURN(const size_t column, dataset.Column(block.columns[i], place));
    if (column == label || std::ranges::find(features, column) != features.end()) {
      return Shareable(Invalid(place, ": ", Quoted(block.columns[i]), " is ",
                               column == label ? "the label" : "listed twice", ". Remove it."));
    }
    features.push_back(column);
  }
  for (size_t i = 0; block.columns.empty() && i < dataset.table().names().size(); ++i) {
    features.push_back(i);
  }
  std::erase_if(features, [&](size_t column) { return excluded.contains(column); });
  if (features.empty()) {
    return Shareable(Invalid(block.place, ".bottom: dataset ", Quoted(dataset.name()),
                             " has no column left to feed it. ",
                             label ? "A leader without features needs no bottom: remove it."
                                   : "Check columns and exclude."));
  }
  return features;
}

absl::StatusOr<PartyData> Bind(const PartyBlock& block, Dataset dataset,
                               std::optional<size_t> label) {
  PartyData data = {.dataset = std::move(dataset)};
  ABSL_ASSIGN_OR_RETURN(data.features, SelectFeatures(block, data.dataset, label));
  data.usable = data.dataset.rows_by_id();
  data.notes = data.dataset.notes();
  return data;
}

}  // namespace

std::vector<std::string> PartyData::FeatureNames() const {
  std::vector<std::string> names(features.size());
  std::ranges::transform(features, names.begin(),
                         [&](size_t column) { return dataset.table().names()[column]; });
  return names;
}

absl::StatusOr<Preprocessing> FitPreprocessing(const PartyBlock& block, const PartyData& data,
                                               const Rows& rows, std::vector<std::string>& notes) {
  const size_t count = data.features.size();
  const InputForm& form = block.form;
  const auto step = static_cast<size_t>(KnownElements(form.shape));
  if (!form.shape.empty() && (form.sequence() ? count % step != 0 : count != step)) {
    return Shareable(Invalid(block.place, ".shape: ", ShapeText(form.shape), " takes ",
                             form.sequence() ? "a multiple of " : "", step,
                             " columns, but there are ", count,
                             ". Correct it, or choose them with `columns`."));
  }
  return Preprocessing::Fit(form, data.dataset, data.features, rows, notes);
}

absl::StatusOr<PartyData> BindPartner(const PartyBlock& block, Dataset dataset) {
  return Bind(block, std::move(dataset), std::nullopt);
}

absl::StatusOr<PartyData> BindLeader(const Job& job, Dataset dataset) {
  const PartyBlock& block = job.parties[job.leader];
  ABSL_ASSIGN_OR_RETURN(const size_t label,
                        dataset.Column(block.label.value_or(""), block.place + ".label"));
  ABSL_ASSIGN_OR_RETURN(PartyData data, Bind(block, std::move(dataset), label));
  ABSL_ASSIGN_OR_RETURN(
      data.labels, ReadLabels(data.dataset.table(), label, job.task, block.positive, block.place));
  const size_t unlabelled =
      std::erase_if(data.usable, [&](int64_t row) { return !data.labels.Has(row); });
  if (data.usable.empty()) {
    return Invalid(block.place, ".label: no row of ", data.dataset.table().file().string(),
                   " has both an id and a label. Check both columns.");
  }
  if (unlabelled > 0) {
    data.notes.push_back(absl::StrCat("Left out of training for a missing label: ",
                                      Counted(static_cast<int64_t>(unlabelled), "row"), "."));
  }
  return data;
}

}  // namespace cleave
