// A batch of rows that a leader scores live, from its own activations and its partners'. A row gets
// a score only if every party gave activations for it, unless `allow_partial` lets zeros stand in
// for some partners.
#pragma once

#include <map>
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
  // The most reasons to give for its score.
  int64_t reasons = 0;
  // The time as of which tables of events are summarised.
  int64_t time = 0;
  // An application is told which party failed, but not its address or what its owner should run.
  bool by_application = false;
};

// Used by one thread at a time.
class ScoreBatch {
 public:
  // Computes the leader's own activations. `part` must outlive this. `table` is null if the part
  // has no bottom model. Nobody who is `forgotten` is scored, even from the request's features.
  ScoreBatch(const Part& part, std::span<const Asked> rows, const TableOptions& options,
             const absl::StatusOr<LiveTable*>& table, const Forgotten* forgotten = nullptr);

  // The keys to ask every partner for. Rows that the leader itself cannot score are left out.
  const std::vector<std::string>& keys() const { return keys_; }
  const std::vector<int64_t>& times() const { return times_; }
  bool wants_reasons() const { return !explained_.empty(); }

  // Records a partner's answer for keys(), or why there is none. Until then, the partner counts as
  // late.
  void Take(size_t partner, const absl::StatusOr<RowCuts>& answer);

  // Appends `count` rows from `first` on to `response`, using the answers received so far.
  absl::Status Answer(size_t first, size_t count, bool allow_partial, v1::ScoreResponse& response);

 private:
  struct Partner {
    Member member;
    absl::StatusOr<RowCuts> answer;
  };

  // A row that is to be explained.
  struct Explained {
    int64_t reasons;
    // The input of the leader's bottom model, if it has one.
    Value input;
  };

  absl::StatusOr<v1::Explanation> Explain(int64_t place, const Explained& row) const;
  // Sets the status of the row at `place` among the keys.
  void Judge(int64_t place, bool allow_partial, v1::Prediction& row) const;
  absl::Status Score();

  const Part& part_;
  // For each row: its status if the leader alone decides it, or else its index in `keys_`.
  std::vector<v1::Prediction> rows_;
  std::vector<int64_t> places_;
  std::vector<std::string> keys_;
  std::vector<int64_t> times_;
  std::vector<bool> by_application_;
  at::Tensor own_cuts_;
  // Without its values.
  std::optional<RowCuts> own_table_;
  std::vector<Partner> partners_;
  // By index in `keys_`.
  std::map<int64_t, Explained> explained_;
  // What was merged for each partner.
  std::vector<at::Tensor> partners_cuts_;
  std::optional<ScoredRows> scored_;
  // The top model's output. Kept only if some of it is not finite.
  at::Tensor output_;
  // With masks: for each key, whether the masks cancelled.
  at::Tensor unmasked_;
};

// The error for a party that has not answered by the deadline. It blames that party.
absl::Status Late(const std::string& party);

}  // namespace cleave
