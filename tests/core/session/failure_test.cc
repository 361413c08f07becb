#include "core/session/failure.h"

#include "core/link/link.h"
#include "tests/support/checks.h"

namespace cleave {
namespace {

using enum Disposition;

constexpr RetryState kJustSubmitted = {.just_submitted = true};
constexpr RetryState kFirstCheckpoint = {.has_checkpoints = true};
constexpr RetryState kResumed = {.resumed = true, .has_checkpoints = true};
constexpr RetryState kOutOfRetries = {.resumed = true, .has_checkpoints = true, .may_retry = false};

constexpr struct {
  Cause cause;
  Disposition just_submitted, first_checkpoint, resumed, out_of_retries;
} kDecisions[] = {
    {Cause::kUnknown, kPause, kPause, kPause, kPause},
    {Cause::kBadInput, kFail, kFail, kPause, kPause},
    {Cause::kCancelled, kFail, kFail, kFail, kFail},
    {Cause::kDenied, kFail, kFail, kFail, kFail},
    {Cause::kBrokenProtocol, kFail, kFail, kFail, kFail},
    {Cause::kDiverged, kFail, kFail, kFail, kFail},
    {Cause::kEndedAtPeer, kFail, kFail, kFail, kFail},
    {Cause::kPausedAtPeer, kPause, kPause, kPause, kPause},
    {Cause::kInterrupted, kRetry, kRetry, kRetry, kPause},
    {Cause::kUnreachable, kFail, kRetry, kRetry, kPause},
    {Cause::kTrustChanged, kRetry, kRetry, kRetry, kPause},
    {Cause::kDatabaseLocked, kRetry, kRetry, kRetry, kPause},
    {Cause::kIncompatible, kFail, kPause, kPause, kPause},
    {Cause::kOverLimit, kFail, kPause, kPause, kPause},
    {Cause::kInputsChanged, kPause, kPause, kPause, kPause},
    {Cause::kDiskFull, kPause, kPause, kPause, kPause},
    {Cause::kOutOfMemory, kPause, kPause, kPause, kPause},
    {Cause::kFolderUnusable, kPause, kPause, kPause, kPause},
    {Cause::kRepeatedCrashes, kPause, kPause, kPause, kPause},
};

TEST(Decide, FollowsTheTable) {
  for (const auto& row : kDecisions) {
    SCOPED_TRACE(CauseName(row.cause));
    EXPECT_EQ(Decide(row.cause, kJustSubmitted), row.just_submitted);
    EXPECT_EQ(Decide(row.cause, kFirstCheckpoint), row.first_checkpoint);
    EXPECT_EQ(Decide(row.cause, kResumed), row.resumed);
    EXPECT_EQ(Decide(row.cause, kOutOfRetries), row.out_of_retries);
  }
}

TEST(Decide, NeverFailsAJobWithCheckpointsForAnIncompatiblePeer) {
  EXPECT_EQ(Decide(Cause::kIncompatible, {.just_submitted = true, .has_checkpoints = true}),
            kPause);
}

TEST(Decide, PausesForAStatusWithoutACauseWhateverItsCodeOrText) {
  for (int code = 1; code <= 16; ++code) {
    const absl::Status status(CodeFromNumber(code), "the job was cancelled.");
    EXPECT_EQ(Decide(CauseOf(status), kResumed), kPause) << status;
  }
}

TEST(ForPeers, MakesThePeerDoTheSameWithTheJob) {
  for (const auto& row : kDecisions) {
    for (const RetryState& state : {kFirstCheckpoint, kResumed, kOutOfRetries}) {
      SCOPED_TRACE(CauseName(row.cause));
      const Disposition here = Decide(row.cause, state);
      const absl::Status heard =
          FarewellError("bank", FarewellFor(ForPeers(Error(row.cause, "/secret/path"), here)));
      EXPECT_EQ(Decide(CauseOf(heard), kResumed), here);
      EXPECT_THAT(heard.message(), Not(HasSubstr("secret")));
    }
  }
}

}  // namespace
}  // namespace cleave
