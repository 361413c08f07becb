// Rows that a leader scores live together, from its own cuts and those that its partners give. A
// row gets a score only from real cuts of every party or, if that is allowed, zeros for some
// partners.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/serving/live_table.h"
#include "core/serving/scored_rows.h"

namespace cleave {

struct Asked {
  std::string id;
  // The leader's own features, if they came with the request.
  std::optional<Record> features;
};

// Used by one thread at a time.
class ScoreBatch {
 public:
  // Makes the leader's own cuts. `part` must outlive this. `table` is null if it has no bottom
  // model.
  ScoreBatch(const Part& part, std::span<const Asked> rows, const TableOptions& options,
             const absl::StatusOr<LiveTable*>& table);

  // What to ask every partner. It leaves out the rows that the leader itself has nothing for.
  const std::vector<std::string>& keys() const { return keys_; }

  // A partner's answer to those, or why there is none. Until then, it counts as late.
  void Take(size_t partner, const absl::StatusOr<RowCuts>& answer);

  // Adds these rows to `response`, as the answers stand.
  absl::Status Answer(size_t first, size_t count, bool allow_partial, v1::ScoreResponse& response);

 private:
  struct Partner {
    Member member;
    absl::StatusOr<RowCuts> answer;
  };

  // Sets the status of the row at `place` among the keys.
  void Judge(int64_t place, bool allow_partial, v1::Prediction& row) const;
  absl::Status Score();

  const Part& part_;
  // With their statuses where the leader alone settles them, and else their places among the keys.
  std::vector<v1::Prediction> rows_;
  std::vector<int64_t> places_;
  std::vector<std::string> keys_;
  at::Tensor own_cuts_;
  std::string own_version_;
  std::vector<Partner> partners_;
  std::optional<ScoredRows> scored_;
  // Kept only if some of it is not finite.
  at::Tensor output_;
  // With masks: for each key, whether they cancelled.
  at::Tensor unmasked_;
};

// What a party is blamed with that has not answered by the deadline.
absl::Status Late(const std::string& party);

}  // namespace cleave
