// Shapley values, as a linear function of a game's values on a fixed list of coalitions.
//
// With few players the list has every coalition, and the result is exact. With more, it follows
// random orders of the players, each also in reverse (Mitchell et al., "Sampling Permutations for
// Shapley Value Estimation", 2022). That is still exact if no more than two players interact.
// Either way the values add up exactly, and a player that changes nothing gets 0.
#pragma once

#include <cstdint>

#include "core/tensor/tensor.h"

namespace cleave {

// The tensors of Coalitions grow with the square of the players.
inline constexpr int64_t kMostPlayers = 2048;

struct Coalitions {
  // At most `most` coalitions, unless one pair of orders has more. The same arguments always give
  // the same list. `players` is from 1 to kMostPlayers.
  static Coalitions Of(int64_t players, int64_t most);

  int64_t size() const { return members.size(0); }

  // [size, players] float32: 1 for a member, else 0. The first has no member, and the last has all.
  at::Tensor members;
  // [size, players] float64. The game's values times this matrix are the Shapley values.
  at::Tensor weights;
};

}  // namespace cleave
