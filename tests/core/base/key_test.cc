#include "core/base/key.h"

#include <map>
#include <set>

#include "tests/support/checks.h"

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

TEST(SeedGenerator, GoesOnFromItsSavedState) {
  SeedGenerator generator(Key(1));
  const Key first = generator.Next();
  SeedGenerator restored(Key(generator.root().bytes()), generator.drawn());
  const Key second = generator.Next();
  EXPECT_NE(first.bytes(), second.bytes());
  EXPECT_EQ(restored.Next().bytes(), second.bytes());
}

}  // namespace
}  // namespace cleave
