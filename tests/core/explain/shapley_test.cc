#include "core/explain/shapley.h"

#include "ATen/ops/arange.h"

#include "tests/support/checks.h"
#include "tests/support/tensors.h"

namespace cleave {
namespace {

at::Tensor Plays(const Coalitions& list, int64_t player) {
  return list.members.select(1, player).to(at::kDouble);
}

TEST(Coalitions, ShareWhatThreeGainTogetherEquallyIfThereAreFewPlayers) {
  const Coalitions list = Coalitions::Of(5, 32);
  EXPECT_EQ(list.size(), 32);
  const at::Tensor game =
      Plays(list, 0).mul(Plays(list, 1)).mul(Plays(list, 3)).mul(6).add(Plays(list, 4));
  EXPECT_THAT(Values(game.matmul(list.weights)),
              testing::Pointwise(testing::FloatNear(1e-6F), {2, 2, 0, 2, 1}));
}

TEST(Coalitions, AreExactForPairsOfManyPlayersAndAlwaysAddUp) {
  for (const int64_t players : {9, 40, 300}) {
    SCOPED_TRACE(players);
    const Coalitions list = Coalitions::Of(players, 256);
    EXPECT_LE(list.size(), std::max<int64_t>(256, 2 * players));
    const at::Tensor own = at::arange(players, at::kDouble);
    const at::Tensor game =
        list.members.to(at::kDouble).matmul(own).add(Plays(list, 2).mul(Plays(list, 7)), 10);
    const at::Tensor want = own.clone();
    for (const int64_t player : {2, 7}) want[player].add_(5);
    EXPECT_TRUE(game.matmul(list.weights).allclose(want, 0, 1e-8));
    const at::Tensor tangled = game.sin();
    EXPECT_NEAR(tangled.matmul(list.weights).sum().item<double>(),
                tangled[-1].sub(tangled[0]).item<double>(), 1e-9);
  }
}

}  // namespace
}  // namespace cleave
