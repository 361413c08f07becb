#include "core/random/key.h"

#include <map>
#include <set>

#include "ATen/ops/ones.h"

#include "core/random/distributions.h"
#include "tests/support/tables.h"

namespace cleave {
namespace {

TEST(Key, DiffersWithEveryPartAndItsOrder) {
  const Key key(1);
  const std::set<Digest> keys = {key.bytes(),
                                 Key(2).bytes(),
                                 Key((int64_t{1} << 32) + 1).bytes(),
                                 key.Fold(1).Fold(2).bytes(),
                                 key.Fold(2).Fold(1).bytes(),
                                 key.Fold("1").Fold(2).bytes(),
                                 Key::Fresh().bytes(),
                                 Key::Fresh().bytes()};
  EXPECT_EQ(keys.size(), 8);
  EXPECT_EQ(key.Fold("a").bytes(), Key(1).Fold("a").bytes());
}

TEST(Permutation, GivesEveryOrderEquallyOften) {
  std::map<std::vector<int64_t>, int> counts;
  for (int64_t seed = 0; seed < 6000; ++seed) ++counts[Permutation(Key(seed), 3)];
  EXPECT_EQ(counts.size(), 6);
  for (const auto& [order, count] : counts) EXPECT_NEAR(count, 1000, 120);
}

TEST(Dropout, DropsAtItsRateAndKeepsTheMean) {
  const at::Tensor x = at::ones({100'000});
  const at::Tensor y = Dropout(Key(1), x, 0.25);
  EXPECT_NEAR(y.eq(0).sum().item<double>() / 100'000, 0.25, 0.005);
  EXPECT_NEAR(y.mean().item<double>(), 1, 0.01);
  EXPECT_TRUE(y.equal(Dropout(Key(1), x, 0.25)));
  EXPECT_FALSE(y.equal(Dropout(Key(2), x, 0.25)));
  EXPECT_EQ(Dropout(Key(1), x, 1).sum().item<double>(), 0);
}

}  // namespace
}  // namespace cleave
