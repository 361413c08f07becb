#include "core/job/columns.h"

#include <algorithm>
#include <limits>
#include <map>
#include <set>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_split.h"

#include "core/base/fields.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/data/identifiers.h"
#include "core/data/names.h"

namespace cleave {
namespace {

// Columns that are never features, each with its role, for messages.
using Reserved = std::map<size_t, std::string_view>;

absl::StatusOr<std::vector<size_t>> ListedFeatures(const PartyBlock& block, const Dataset& dataset,
                                                   const Reserved& reserved) {
  std::vector<size_t> features;
  std::set<size_t> seen;
  for (size_t i = 0; i < block.columns.size(); ++i) {
    const std::string place = Indexed(block.place + ".columns", i);
    ABSL_ASSIGN_OR_RETURN(const std::vector<size_t> found,
                          dataset.FindAll(block.columns[i], place));
    for (const size_t column : found) {
      const bool taken = reserved.contains(column) && found.size() == 1;
      if (taken || !seen.insert(column).second) {
        return Shareable(Invalid(place, ": ", Quoted(dataset.table().names()[column]), " is ",
                                 taken ? reserved.at(column) : "listed twice", ". Remove it."));
      }
      features.push_back(column);
    }
  }
  for (size_t i = 0; block.columns.empty() && i < dataset.table().names().size(); ++i) {
    features.push_back(i);
  }
  return features;
}

// Under `preprocess: quantile`, leaves out ids in disguise, unless the block names them.
void DropIdentifiers(const PartyBlock& block, PartyData& data) {
  if (block.form.mode != Preprocess::kQuantile) return;
  std::erase_if(data.features, [&](const FeatureColumn& feature) {
    const Column column = data.dataset.table().column(feature.position);
    if (feature.type || FindName(block.columns, column.name()) ||
        !LooksLikeId(data.dataset, column))
      return false;
    data.notes.push_back(
        absl::StrCat("Column ", Quoted(column.name()),
                     " is left out, as it looks like an id: its values do not repeat. ",
                     "To use it, name it in `columns` or `types`."));
    return true;
  });
}

// Sets the features of `data`. Unless they are `needed`, there may be none.
absl::Status SelectFeatures(const PartyBlock& block, Reserved reserved, bool needed,
                            PartyData& data) {
  const Dataset& dataset = data.dataset;
  ABSL_ASSIGN_OR_RETURN(const std::vector<size_t> listed, ListedFeatures(block, dataset, reserved));
  for (size_t i = 0; i < block.exclude.size(); ++i) {
    if (FindName(dataset.ids().names(), block.exclude[i])) continue;
    ABSL_ASSIGN_OR_RETURN(const std::vector<size_t> found,
                          dataset.FindAll(block.exclude[i], Indexed(block.place + ".exclude", i)));
    for (const size_t column : found) reserved.emplace(column, "excluded");
  }
  std::vector<std::optional<ColumnType>> types(dataset.table().names().size());
  for (const auto& [name, type] : block.types) {
    ABSL_ASSIGN_OR_RETURN(const std::vector<size_t> found,
                          dataset.FindAll(name, block.place + ".types"));
    for (const size_t column : found) types[column] = type;
  }
  if (block.bottom.is_null()) return absl::OkStatus();
  for (const size_t column : listed) {
    if (!reserved.contains(column)) data.features.push_back({column, types[column]});
  }
  DropIdentifiers(block, data);
  if (!data.features.empty() || !needed) return absl::OkStatus();
  return Shareable(Invalid(block.place, ".bottom: dataset ", Quoted(dataset.name()),
                           " has no column left to feed it. ",
                           block.label ? "A leader without features needs no bottom: remove it."
                                       : "Check columns and exclude."));
}

PartyData AllRowsOf(const Dataset& dataset) {
  return {.dataset = dataset, .notes = dataset.notes()};
}

void AttachValidation(PartyData validation, PartyData& data) {
  for (const std::string& note : validation.notes) {
    if (validation.dataset.name() == data.dataset.name()) break;
    data.notes.push_back(absl::StrCat("In ", validation.dataset.name(), ": ", note));
  }
  data.validation = std::make_shared<const PartyData>(std::move(validation));
}

// Reads the columns that say how a leader's rows are trained on and split.
class LeaderColumns {
 public:
  LeaderColumns(const Job& job, const Dataset& dataset)
      : job_(job), block_(job.parties[job.leader]), data_(AllRowsOf(dataset)) {}

  absl::Status ReadLabelled(const std::vector<std::string>& classes) {
    ABSL_ASSIGN_OR_RETURN(const Column label,
                          Reserve(block_.label.value(), block_.place + ".label", "the label"));
    ABSL_ASSIGN_OR_RETURN(
        data_.labels, classes.empty() ? ReadLabels(label, job_.task, block_.positive, block_.place)
                                      : ReadKnownLabels(label, classes));
    const auto lacks = [&](int64_t row) { return !data_.labels.Has(row); };
    const int64_t unlabelled = std::ranges::count_if(data_.usable(), lacks);
    if (unlabelled > 0) std::erase_if(data_.labelled.emplace(data_.dataset.rows_by_key()), lacks);
    if (data_.usable().empty()) {
      return Invalid(block_.place, ".label: no row of ", label.path().string(),
                     " has both an id and a label. Check both columns.");
    }
    if (unlabelled > 0) {
      data_.notes.push_back(absl::StrCat(
          "Left out of training for a missing label: ", Counted(unlabelled, "row"), "."));
    }
    if (block_.sample_weight) ABSL_RETURN_IF_ERROR(ReadWeights(*block_.sample_weight));
    if (job_.judging.split_by) ABSL_RETURN_IF_ERROR(ReadTimes(*job_.judging.split_by));
    if (job_.judging.existing_score) ABSL_RETURN_IF_ERROR(ReadScores(*job_.judging.existing_score));
    return job_.judging.group_by ? ReadGroups(*job_.judging.group_by) : absl::OkStatus();
  }

  const Reserved& reserved() const { return reserved_; }
  PartyData& data() { return data_; }

 private:
  absl::StatusOr<Column> Reserve(const std::string& name, std::string_view place,
                                 std::string_view what) {
    ABSL_ASSIGN_OR_RETURN(const size_t position, data_.dataset.Find(name, place));
    reserved_.emplace(position, what);
    return data_.dataset.table().column(position);
  }

  // A value for each row. Those of the usable rows are finite, and at least `least`.
  absl::StatusOr<std::vector<double>> ReadNumbers(const Column& column, ColumnType type,
                                                  double least, std::string_view complaint) const {
    ABSL_ASSIGN_OR_RETURN(NumberReader reader, NumberReader::For(column, type));
    std::vector<double> values;
    column.ForEach([&](int64_t, const Cell& cell) { values.push_back(reader(cell)); });
    for (const int64_t row : data_.usable()) {
      if (!std::isfinite(values[row]) || values[row] < least) return column.BadCell(row, complaint);
    }
    return values;
  }

  absl::Status ReadWeights(const std::string& name) {
    ABSL_ASSIGN_OR_RETURN(const Column column,
                          Reserve(name, block_.place + ".sample_weight", "the sample weight"));
    ABSL_ASSIGN_OR_RETURN(data_.weights, ReadNumbers(column, ColumnType::kNumber, 0,
                                                     "is not a weight of 0 or more. Correct it."));
    return absl::OkStatus();
  }

  // The column stays a feature only if the block lists it.
  absl::Status ReadScores(const std::string& name) {
    ABSL_ASSIGN_OR_RETURN(const size_t position, data_.dataset.Find(name, "train.compare.score"));
    if (!FindName(block_.columns, name)) reserved_.emplace(position, "the score to compare with");
    const Column column = data_.dataset.table().column(position);
    ABSL_ASSIGN_OR_RETURN(NumberReader reader, NumberReader::For(column, ColumnType::kNumber));
    column.ForEach(
        [&](int64_t, const Cell& cell) { data_.existing_scores.push_back(reader(cell)); });
    return absl::OkStatus();
  }

  absl::Status ReadTimes(const std::string& name) {
    const Table& ids = data_.dataset.ids();
    const std::optional<size_t> part = FindName(ids.names(), name);
    ABSL_ASSIGN_OR_RETURN(const Column column,
                          part ? ids.column(*part) : Reserve(name, "train.split_by", "split_by"));
    const bool numbers = InferType(column) == ColumnType::kNumber;
    ABSL_ASSIGN_OR_RETURN(
        data_.times,
        ReadNumbers(column, numbers ? ColumnType::kNumber : ColumnType::kDate,
                    std::numeric_limits<double>::lowest(), "is no time to split by. Correct it."));
    return absl::OkStatus();
  }

  // A row with no group value is grouped with the other such rows of its id.
  absl::Status ReadGroups(const std::string& name) {
    const Dataset& dataset = data_.dataset;
    const std::optional<size_t> part = FindName(dataset.ids().names(), name);
    ABSL_ASSIGN_OR_RETURN(const Column column, part ? dataset.ids().column(*part)
                                                    : Reserve(name, "train.group_by", "group_by"));
    absl::flat_hash_map<std::string, int64_t> numbers;
    data_.groups.resize(dataset.table().rows());
    for (const int64_t row : data_.usable()) {
      std::string group = column[row].Text();
      if (part) group = std::vector<std::string>(absl::StrSplit(dataset.Key(row), '\0'))[*part];
      if (group.empty()) group = '\0' + std::string(dataset.Key(row));
      data_.groups[row] = numbers.emplace(std::move(group), numbers.size()).first->second;
    }
    return absl::OkStatus();
  }

  const Job& job_;
  const PartyBlock& block_;
  PartyData data_;
  Reserved reserved_;
};

absl::Status CheckClassWeights(const PartyBlock& block, const Labels& labels) {
  for (const auto& [name, weight] : block.class_weights) {
    if (FindClass(labels.classes, name)) continue;
    return Invalid(block.place, ".class_weight: the label has no class ", Quoted(name), ". ",
                   Suggestion(name, labels.classes));
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<std::string> PartyData::FeatureNames() const {
  std::vector<std::string> names(features.size());
  std::ranges::transform(features, names.begin(), [&](const FeatureColumn& column) {
    return dataset.table().names()[column.position];
  });
  return names;
}

absl::Status CheckOneRowPerId(const Dataset& dataset) {
  const Rows& rows = dataset.rows_by_key();
  const auto first =
      std::ranges::adjacent_find(rows, [&](int64_t a, int64_t b) { return dataset.SameId(a, b); });
  if (first == rows.end()) return absl::OkStatus();
  const Table& table = dataset.table();
  return WithPeerMessage(
      Invalid(table.path().string(), ": ", table.Where(first[1]), ": the id ",
              Quoted(dataset.Id(first[1])), " is repeated from ", table.Where(*first),
              ". Only a leader can have many rows for an id. Use --repeats first or last."),
      absl::StrCat("dataset ", Quoted(dataset.name()),
                   " has repeated ids. It needs one row for each."));
}

absl::StatusOr<PartyData> BindPartner(const PartyBlock& block, const DatasetReader& read) {
  ABSL_ASSIGN_OR_RETURN(const Dataset dataset, read(block.dataset));
  ABSL_RETURN_IF_ERROR(CheckOneRowPerId(dataset));
  PartyData data = AllRowsOf(dataset);
  ABSL_RETURN_IF_ERROR(SelectFeatures(block, {}, true, data));
  if (const std::optional<std::string>& name = block.validation_dataset) {
    ABSL_ASSIGN_OR_RETURN(const Dataset other, *name == block.dataset ? dataset : read(*name));
    ABSL_RETURN_IF_ERROR(CheckOneRowPerId(other));
    AttachValidation(AllRowsOf(other), data);
  }
  return data;
}

absl::StatusOr<PartyData> BindLeader(const Job& job, const DatasetReader& read,
                                     const std::vector<std::string>& classes) {
  const PartyBlock& block = job.parties[job.leader];
  ABSL_ASSIGN_OR_RETURN(const Dataset dataset, At(block.place + ".dataset", read(block.dataset)));
  LeaderColumns columns(job, dataset);
  ABSL_RETURN_IF_ERROR(columns.ReadLabelled(classes));
  PartyData& data = columns.data();
  ABSL_RETURN_IF_ERROR(CheckClassWeights(block, data.labels));
  const bool needs_features = !block.automatic || job.parties.size() == 1;
  ABSL_RETURN_IF_ERROR(SelectFeatures(block, columns.reserved(), needs_features, data));
  if (block.validation_dataset) {
    ABSL_ASSIGN_OR_RETURN(const Dataset other,
                          At(block.place + ".validation_dataset", read(*block.validation_dataset)));
    LeaderColumns validation(job, other);
    ABSL_RETURN_IF_ERROR(validation.ReadLabelled(data.labels.classes));
    AttachValidation(std::move(validation.data()), data);
  }
  return std::move(data);
}

}  // namespace cleave
