#include "server/runtime/retry_backoff.h"

#include "tests/support/checks.h"
#include "tests/support/fake_clock.h"

namespace cleave {
namespace {

using absl::Milliseconds;
using absl::Seconds;

TEST(RetryBackoff, DoublesItsPausesUpToFiveSecondsUntilTheLimit) {
  FakeClock clock;
  RetryBackoff backoff(clock);
  while (backoff.Within(Seconds(12))) ASSERT_TRUE(backoff.Pause({}));
  EXPECT_THAT(clock.sleeps, ElementsAre(Milliseconds(100), Milliseconds(200), Milliseconds(400),
                                        Milliseconds(800), Milliseconds(1600), Milliseconds(3200),
                                        Seconds(5), Seconds(5)));
}

TEST(RetryBackoff, CountsTimeSpentDiallingAndStartsAfreshAfterProgress) {
  FakeClock clock;
  RetryBackoff backoff(clock);
  EXPECT_FALSE(backoff.Within(absl::ZeroDuration()));
  backoff.Pause({});
  backoff.Spend(Seconds(5));
  EXPECT_FALSE(backoff.Within(Seconds(5)));
  EXPECT_TRUE(backoff.Within(absl::InfiniteDuration()));

  backoff.Reset();
  EXPECT_TRUE(backoff.Within(Milliseconds(1)));
  backoff.Pause({});
  EXPECT_EQ(clock.sleeps.back(), Milliseconds(100));
}

TEST(SystemClock, EndsASleepOnAStop) {
  const std::stop_source stop;
  EXPECT_TRUE(SystemClock().Sleep(Milliseconds(1), stop.get_token()));
  stop.request_stop();
  EXPECT_FALSE(SystemClock().Sleep(absl::InfiniteDuration(), stop.get_token()));
}

}  // namespace
}  // namespace cleave
