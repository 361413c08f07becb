#include "server/scoring/traffic_meter.h"

#include "gtest/gtest.h"

namespace cleave {
namespace {

constexpr absl::Time kTrafficStart = absl::FromUnixSeconds(6000);

v1::ScoreResponse OneScoredAndOneNot() {
  v1::ScoreResponse response;
  response.add_rows()->set_label("good");
  response.add_rows()->set_status(v1::ROW_STATUS_UNMATCHED);
  return response;
}

TEST(TrafficMeter, GivesQuantilesToWithinATenth) {
  TrafficMeter meter;
  for (int milliseconds = 1; milliseconds <= 1000; ++milliseconds)
    meter.Add("credit", OneScoredAndOneNot(), 1e-3 * milliseconds, kTrafficStart);
  meter.AddFailure("credit", kTrafficStart);
  const v1::ModelTraffic traffic = meter.LastHour(kTrafficStart).models(0);
  EXPECT_EQ(traffic.requests(), 1001);
  EXPECT_EQ(traffic.failed_requests(), 1);
  EXPECT_EQ(traffic.rows(), 2000);
  EXPECT_EQ(traffic.unscored_rows(), 1000);
  EXPECT_NEAR(traffic.median_seconds(), 0.5, 0.05);
  EXPECT_NEAR(traffic.p99_seconds(), 0.99, 0.099);
}

TEST(TrafficMeter, ForgetsWhatIsOverAnHourOld) {
  TrafficMeter meter;
  meter.Add("credit", OneScoredAndOneNot(), 0, kTrafficStart);
  meter.Add("credit", OneScoredAndOneNot(), 1e6, kTrafficStart + absl::Minutes(59));
  const v1::ModelTraffic both = meter.LastHour(kTrafficStart + absl::Minutes(59)).models(0);
  EXPECT_EQ(both.requests_by_minute(0), 1);
  EXPECT_EQ(both.requests_by_minute(59), 1);
  EXPECT_EQ(meter.LastHour(kTrafficStart + absl::Minutes(60)).models(0).requests(), 1);
  EXPECT_TRUE(meter.LastHour(kTrafficStart + absl::Minutes(119)).models().empty());
}

}  // namespace
}  // namespace cleave
