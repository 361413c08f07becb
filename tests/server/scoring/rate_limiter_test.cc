#include "server/scoring/rate_limiter.h"

#include "tests/support/checks.h"
#include "tests/support/fake_clock.h"

namespace cleave {
namespace {

TEST(RateLimiter, RefillsAtTheGrantsRateAndSavesUpOneSecond) {
  FakeClock clock;
  RateLimiter limiter(clock);
  const Grant grant = {.peer = "bank", .dataset = "d", .max_rate = 100};
  EXPECT_EQ(limiter.Take(grant, 70), 70);
  EXPECT_EQ(limiter.Take(grant, 70), 30);
  EXPECT_EQ(limiter.Take(grant, 1), 0);
  clock.now += absl::Milliseconds(250);
  EXPECT_EQ(limiter.Take(grant, 70), 25);
  clock.now += absl::Hours(1);
  EXPECT_EQ(limiter.Take(grant, 1000), 100);
}

TEST(RateLimiter, KeepsEachGrantApartAndFollowsItsCurrentRate) {
  const FakeClock clock;
  RateLimiter limiter(clock);
  EXPECT_EQ(limiter.Take({.peer = "bank", .dataset = "d", .max_rate = 10}, 99), 10);
  EXPECT_EQ(limiter.Take({.peer = "bank", .dataset = "e", .max_rate = 10}, 1), 1);
  EXPECT_EQ(limiter.Take({.peer = "shop", .dataset = "d", .max_rate = 10}, 99), 10);
  EXPECT_EQ(limiter.Take({.peer = "bank", .dataset = "e", .max_rate = 2}, 99), 2);
  EXPECT_EQ(limiter.Take({.peer = "bank", .dataset = "d"}, 99), 99);
}

TEST(RateLimiter, GivesEachDaemonAnEqualShare) {
  FakeClock clock;
  RateLimiter limiter(clock);
  EXPECT_EQ(limiter.Take({.peer = "bank", .dataset = "d", .max_rate = 90}, 99, 3), 30);
  const Grant slow = {.peer = "bank", .dataset = "e", .max_rate = 1};
  EXPECT_EQ(limiter.Take(slow, 9, 4), 1);
  clock.now += absl::Seconds(3);
  EXPECT_EQ(limiter.Take(slow, 9, 4), 0);
  clock.now += absl::Seconds(1);
  EXPECT_EQ(limiter.Take(slow, 9, 4), 1);
}

TEST(RateLimiter, LetsAnApplicationPayOffARequestAboveOneDaemonsShare) {
  FakeClock clock;
  RateLimiter limiter(clock);
  const Application application = {.name = "website", .max_rate = 90};
  EXPECT_TRUE(limiter.TakeAll(application, 90, 3));
  clock.now += absl::Seconds(2);
  EXPECT_FALSE(limiter.TakeAll(application, 1, 3));
  clock.now += absl::Seconds(1);
  EXPECT_TRUE(limiter.TakeAll(application, 30, 3));
}

}  // namespace
}  // namespace cleave
