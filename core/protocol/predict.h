// Scores a table with a finished model: the parties align it as for training, then stream cuts.
// Neither function closes its links.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/protocol/align.h"
#include "core/protocol/cut_noise.h"
#include "core/protocol/notary.h"
#include "core/protocol/part.h"

namespace cleave {

struct Predictions {
  // The rows of the leader's table that every party holds.
  Rows rows;
  // For each of those, what Top::Scores gives.
  at::Tensor scores;
  v1::Rows counts;
  // What the owner should know about its table and the overlap.
  std::vector<std::string> notes;
};

// `part` has a top. Each partner uses the dataset that its member of the top names.
absl::StatusOr<Predictions> LeadPrediction(Links partners, const Part& part, const Dataset& dataset,
                                           AlignmentCache& alignments);

// Call it once AwaitInvitation has returned and the owner's grant allows it. `aligned` hears the
// number of rows before any cut leaves.
absl::Status PartnerPrediction(Link& leader, const Part& part, const Dataset& dataset,
                               const RowNoise& noise, const Notary& notary,
                               const AlignContext& context,
                               const std::function<absl::Status(int64_t rows)>& aligned);

}  // namespace cleave
