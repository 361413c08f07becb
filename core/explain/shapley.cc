#include "core/explain/shapley.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "ATen/ops/zeros.h"

#include "core/base/key.h"

namespace cleave {
namespace {

Coalitions NoMembers(int64_t size, int64_t players) {
  return {at::zeros({size, players}, at::kFloat), at::zeros({size, players}, at::kDouble)};
}

Coalitions EveryCoalition(int64_t players) {
  // For each number of other players, the share of all orders in which exactly a given set of that
  // many comes before a player.
  std::vector<double> shares = {1 / static_cast<double>(players)};
  for (int64_t others = 1; others < players; ++others) {
    shares.push_back(shares.back() * static_cast<double>(others) /
                     static_cast<double>(players - others));
  }
  const Coalitions all = NoMembers(int64_t{1} << players, players);
  auto members = all.members.accessor<float, 2>();
  auto weights = all.weights.accessor<double, 2>();
  for (int64_t bits = 0; bits < all.size(); ++bits) {
    const int count = std::popcount(static_cast<uint64_t>(bits));
    for (int64_t player = 0; player < players; ++player) {
      const bool member = (bits >> player & 1) == 1;
      members[bits][player] = member ? 1 : 0;
      weights[bits][player] = member ? shares[count - 1] : -shares[count];
    }
  }
  return all;
}

Coalitions AlongOrders(int64_t players, int64_t orders) {
  const Coalitions sampled = NoMembers(2 + orders * (players - 1), players);
  sampled.members[-1].fill_(1);
  auto members = sampled.members.accessor<float, 2>();
  auto weights = sampled.weights.accessor<double, 2>();
  const double share = 1 / static_cast<double>(orders);
  int64_t next = 1;
  for (int64_t number = 0; number < orders; ++number) {
    std::vector<int64_t> order = Permutation(Key(0).Fold("shapley").Fold(number / 2), players);
    if (number % 2 == 1) std::ranges::reverse(order);
    int64_t before = 0;
    for (const int64_t player : order) {
      const int64_t after = player == order.back() ? sampled.size() - 1 : next++;
      std::copy_n(members[before].data(), players, members[after].data());
      members[after][player] = 1;
      weights[after][player] += share;
      weights[before][player] -= share;
      before = after;
    }
  }
  return sampled;
}

}  // namespace

Coalitions Coalitions::Of(int64_t players, int64_t most) {
  if (players < static_cast<int64_t>(std::bit_width(static_cast<uint64_t>(most))))
    return EveryCoalition(players);
  return AlongOrders(players, 2 * std::max<int64_t>(1, (most - 2) / (2 * players)));
}

}  // namespace cleave
