#include "server/jobs/job_manager.h"

#include <future>

#include "absl/synchronization/notification.h"

#include "core/owner/identity.h"
#include "server/jobs/crash_count.h"
#include "tests/support/checks.h"
#include "tests/support/fake_clock.h"

namespace cleave {
namespace {

// A partner's job, with one checkpoint.
class Jobs : public testing::Test {
 protected:
  Jobs() {
    EXPECT_THAT(party.jobs().Tidy(), IsOk());
    v1::Job record;
    record.set_id("job-1");
    record.set_role(v1::ROLE_PARTNER);
    job = Must(jobs.Open(record));
    EXPECT_THAT(job->checkpoint_files().Save({0, 5}, "blob"), IsOk());
  }

  void SettleAfter(const absl::Status& failure) {
    EXPECT_THAT(jobs.Settle(*job, JobAttempt(party, *job).Conclude(failure, {}), "bank"), IsOk());
  }

  v1::Job Stored() const { return Must(party.jobs().Get("job-1")); }

  const Scratch scratch;
  const PartyFolder party = Must(CreateParty(
      scratch.folder() / "bureau", {.name = "bureau", .retry = absl::Minutes(10)}, Key(1)));
  FakeClock clock;
  JobManager jobs = JobManager(party, clock, c10::kCPU);
  std::shared_ptr<ActiveJob> job;
};

TEST_F(Jobs, KeepCheckpointsThroughAnUnknownFailureAndLoseThemOnlyToAFinalOne) {
  SettleAfter(absl::InternalError("something threw"));
  EXPECT_EQ(Stored().state(), v1::JOB_STATE_PAUSED);
  EXPECT_EQ(Stored().hold().cause(), "unknown");
  EXPECT_EQ(job->checkpoint_files().List().size(), 1);

  SettleAfter(Error(Cause::kDenied, "revoked"));
  EXPECT_EQ(Stored().state(), v1::JOB_STATE_FAILED);
  EXPECT_THAT(job->checkpoint_files().List(), testing::IsEmpty());
}

TEST_F(Jobs, ShowAsPausedAtAPartnerOnceTheyHaveWaitedAsLongAsItRetries) {
  clock.now += absl::Hours(1);
  SettleAfter(Error(Cause::kInterrupted, "the link broke"));
  clock.now += absl::Minutes(10);
  EXPECT_EQ(job->Snapshot().state(), v1::JOB_STATE_WAITING);
  clock.now += absl::Seconds(1);
  EXPECT_EQ(job->Snapshot().state(), v1::JOB_STATE_PAUSED);
}

TEST_F(Jobs, CountOnlyAttemptsThatNeverEnded) {
  for (int i = 0; i <= kMostCrashes; ++i) {
    JobAttempt attempt(party, *job);
    ASSERT_THAT(attempt.BeginWork(), IsOk());
    EXPECT_EQ(Stored().unfinished_attempts(), 1);
  }
  for (int i = 0; i < kMostCrashes; ++i) ASSERT_THAT(CountAttempt(*job), IsOk());
  EXPECT_EQ(CauseOf(JobAttempt(party, *job).BeginWork()), Cause::kRepeatedCrashes);
  // As after `cleave resume`.
  EXPECT_THAT(JobAttempt(party, *job).BeginWork(), IsOk());
}

TEST_F(Jobs, ClearTheCountAtACheckpointOrAStop) {
  JobAttempt attempt(party, *job);
  ASSERT_THAT(attempt.BeginWork(), IsOk());
  ASSERT_THAT(JobStorage(party, *job).Save({0, 6}, "blob"), IsOk());
  EXPECT_EQ(Stored().unfinished_attempts(), 0);

  ASSERT_THAT(CountAttempt(*job), IsOk());
  job->lease().Stop(Stopped());
  EXPECT_EQ(Stored().unfinished_attempts(), 0);
}

TEST_F(Jobs, AreTakenOverByStoppingTheirHolderWithAReason) {
  JobLease::Holder first = job->lease().TakeOver(Stopped());
  absl::Notification stopped;
  const std::stop_callback on_stop(job->lease().stop_token(), [&] { stopped.Notify(); });
  const absl::Status why = Error(Cause::kInterrupted, "called again");
  auto second = std::async(std::launch::async, [&] { return job->lease().TakeOver(why); });

  stopped.WaitForNotification();
  EXPECT_EQ(job->lease().Explain(Stopped()), why);
  EXPECT_THAT(job->lease().Explain(Blame("bank", Stopped())), StatusIs(kCancelled));
  first.reset();
  const JobLease::Holder holder = second.get();
  EXPECT_FALSE(job->lease().stop_token().stop_requested());
}

}  // namespace
}  // namespace cleave
