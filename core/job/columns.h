// A party's block of a job, applied to its datasets.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/data/dataset.h"
#include "core/data/preprocess/labels.h"
#include "core/job/job.h"

namespace cleave {

struct PartyData {
  std::vector<std::string> FeatureNames() const;

  // The rows to train on, in ascending order of key: those with an id and, for the leader, a label.
  const Rows& usable() const { return labelled ? *labelled : dataset.rows_by_key(); }

  // Where the rows that are held out come from.
  const PartyData& held_out() const { return validation ? *validation : *this; }
  // The labels that training may depend on.
  const Labels& taught() const { return randomised ? *randomised : labels; }

  Dataset dataset;
  // In the model's order. Empty for a leader without a bottom model.
  std::vector<FeatureColumn> features;
  // The rows with an id and a label, where the leader has some with an id alone.
  std::optional<Rows> labelled;
  // What the owner should know about rows and columns that are left out.
  std::vector<std::string> notes;

  // The leader's alone. The last three have a value for each row, or none if the job names no such
  // column. Groups are numbered in the order in which `usable` meets them.
  Labels labels;
  std::vector<double> weights;
  std::vector<double> times;
  std::vector<int64_t> groups;

  // The block's validation dataset, without features. Null if it has none.
  std::shared_ptr<const PartyData> validation;
  // Under `label_epsilon`, once training has drawn them.
  std::optional<Labels> randomised;
};

// Reads a dataset of the party's by its name.
using DatasetReader = std::function<absl::StatusOr<Dataset>(const std::string& name)>;

// INVALID_ARGUMENT: the block names a column that is not there, or is left without features, or an
// id has several rows.
absl::StatusOr<PartyData> BindPartner(const PartyBlock& block, const DatasetReader& read);

// The same, but an id may have several rows, and the labels must suit the job.
// `classes` are those of the model that it goes on from, if any.
absl::StatusOr<PartyData> BindLeader(const Job& job, const DatasetReader& read,
                                     const std::vector<std::string>& classes = {});

// INVALID_ARGUMENT: an id has several rows, which only a leader's may.
absl::Status CheckOneRowPerId(const Dataset& dataset);

}  // namespace cleave
