// Explains the leader's scores by Shapley values. The players are the leader's columns and the
// partners or, where a partner gives contributions, that partner's columns. A row's effects add up
// to the difference between its log-odds and a typical row's.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "cleave/v1/admin.pb.h"
#include "core/explain/contributions.h"
#include "core/part/part.h"

namespace cleave {

inline constexpr int64_t kMostReasons = 1000;

struct Player {
  std::string party;
  // Empty for a partner as a whole.
  std::string column;
};

struct Effects {
  // `x` is the input of the leader's bottom model, if it has one. `cuts` has what the leader merges
  // for each partner, and `contributions` is empty or has an entry for each. `coalitions` bounds
  // the work for each row. CheckExplainable must accept `part`.
  static absl::StatusOr<Effects> Of(const Part& part, const Value& x,
                                    std::span<const at::Tensor> cuts,
                                    std::span<const Contributions> contributions,
                                    int64_t coalitions = 256);

  // The `most` largest effects of one row, the largest first.
  v1::Explanation ExplanationOf(int64_t row, int64_t most) const;

  std::string leader;
  // The leader's columns come first.
  std::vector<Player> players;
  // Float64: [N, players], and the [N] values of a typical row.
  at::Tensor values;
  at::Tensor baselines;
};

// Checks a request for `reasons` reasons, which may be 0, against the leader's `part`.
absl::Status CheckExplainable(const Part& part, int64_t reasons);

// The partners' entries among `cuts`, which are in merge order.
std::vector<at::Tensor> PartnersCuts(const Top& top, std::vector<at::Tensor> cuts);

}  // namespace cleave
