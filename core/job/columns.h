// A party's block of a job, applied to its dataset.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "core/data/dataset.h"
#include "core/data/labels.h"
#include "core/job/job.h"

namespace cleave {

struct PartyData {
  Dataset dataset;
  // Columns of dataset.table(), in the model's order. Empty for a leader without a bottom model.
  std::vector<size_t> features;
  // Empty for a partner.
  Labels labels;
  // The rows to train on, in ascending order of id: those with an id and, for the leader, a label.
  Rows usable;
  // What the owner should know about rows and columns that are left out.
  std::vector<std::string> notes;

  std::vector<std::string> FeatureNames() const;
};

// Fits the block's preprocessing to `rows`, and adds its notes to `notes`.
absl::StatusOr<Preprocessing> FitPreprocessing(const PartyBlock& block, const PartyData& data,
                                               const Rows& rows, std::vector<std::string>& notes);

// INVALID_ARGUMENT: the block names a column that is not there, or is left without features.
absl::StatusOr<PartyData> BindPartner(const PartyBlock& block, Dataset dataset);

// The same, and the labels must suit the job.
absl::StatusOr<PartyData> BindLeader(const Job& job, Dataset dataset);

}  // namespace cleave
