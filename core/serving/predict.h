// Scores a table with a finished model: the parties align it as for training, and then partners
// stream their activations. Neither function closes its links.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cleave/v1/admin.pb.h"
#include "core/align/align.h"
#include "core/channel/cut_noise.h"
#include "core/part/part.h"
#include "core/session/peer_signer.h"
#include "core/train/bottom_runner.h"

namespace cleave {

struct Predictions {
  // The rows of the leader's table that every party holds.
  Rows rows;
  // For each of those, what Top::Scores gives.
  at::Tensor scores;
  v1::Rows counts;
  // What the owner should know about its table and the overlap.
  std::vector<std::string> notes;
  // One for each of `rows`, if reasons were asked for.
  std::vector<v1::Explanation> explanations;
  // What each partner has said of its table.
  google::protobuf::RepeatedPtrField<v1::PartyDrift> drift;
};

// What a partner sends with its activations, for the reasons of a score.
enum class Contribute : uint8_t {
  kNotAsked,
  // It was asked, but its grant does not allow reasons.
  kNothing,
  kColumns,
};

// `part` must have a top model. Each partner uses the dataset named by its entry in Top::members.
// `reasons` is the most to give for each row. `as_of`, if given, is the time of every row.
// `workers` are the party's, if it has any.
absl::StatusOr<Predictions> LeadPrediction(Links partners, const Part& part, const Dataset& dataset,
                                           AlignmentCache& alignments, int64_t reasons = 0,
                                           std::optional<int64_t> as_of = std::nullopt,
                                           BottomRunner* workers = nullptr);

// The rows that LeadPrediction takes for a leader's `table`: the table itself, or its summaries if
// it is one of events.
absl::StatusOr<Dataset> RowsToPredict(const Part& part, const Dataset& table,
                                      std::optional<int64_t> as_of);

// How a partner's owner has a prediction made.
struct PredictionTerms {
  Contribute contribute = Contribute::kNotAsked;
  // Of the whole table.
  v1::DriftState drift = v1::DRIFT_STATE_UNSPECIFIED;
  DateRounding rounding = DateRounding::kNone;
  // Called with the rows and their rounded times, if they have any, just before `aligned`. It may
  // refuse, or be empty.
  std::function<absl::Status(const Rows& rows, std::span<const int64_t> times)> release;
  // Null if the party has none.
  BottomRunner* workers = nullptr;
};

// Call it once AwaitInvitation has returned and the owner's grant allows it. `aligned` is called
// with the number of rows before any activations are sent, and may refuse.
absl::Status PartnerPrediction(Link& leader, const Part& part, const Dataset& table,
                               const RowNoise& noise, const PeerSigner& signer,
                               const AlignContext& context,
                               const std::function<absl::Status(int64_t rows)>& aligned,
                               const PredictionTerms& terms = {});

}  // namespace cleave
