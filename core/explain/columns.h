// A party's original columns as the players of a game. A column that is not in a coalition takes
// the value of a typical row.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/explain/shapley.h"
#include "core/part/bottom.h"

namespace cleave {

// The input of a typical row among `sample`: each number's median, and each text's commonest
// category. For sequences, it is a typical first step.
std::vector<float> TypicalRow(const Preprocessing& preprocessing, const Value& sample);

class ColumnPlayers {
 public:
  // `bottom` must have a typical row, and must outlive this.
  explicit ColumnPlayers(const Bottom& bottom);

  // A list is one player. So are the columns "first..last" that hold one quantity of a sequence.
  const std::vector<std::string>& names() const { return names_; }

  // The activations of each row of `x` under each coalition: [rows, coalitions, width]. `members`
  // is [coalitions, names().size()].
  absl::StatusOr<at::Tensor> Cuts(const Value& x, const at::Tensor& members) const;

 private:
  const Bottom& bottom_;
  std::vector<std::string> names_;
  // For each value of a row, or of a sequence's step: its player, and its typical value.
  at::Tensor players_;
  at::Tensor typical_;
};

// `count` rows of `x`, from `first` on.
Value RowsFrom(const Value& x, int64_t first, int64_t count);

// Gives a game's [count, coalitions, width] values, for `count` rows from `first` on.
using Game = std::function<absl::StatusOr<at::Tensor>(int64_t first, int64_t count,
                                                      const at::Tensor& members)>;

// Plays `game` for `rows` rows, in batches of the size that every model has to fit. Passes the
// values of a few rows under all coalitions to `reduce`, and joins what that returns.
absl::StatusOr<at::Tensor> Play(const Game& game, int64_t rows, const Coalitions& coalitions,
                                const std::function<at::Tensor(const at::Tensor&)>& reduce);

}  // namespace cleave
