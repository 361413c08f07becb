#include "core/session/handshake.h"

#include <array>

#include "core/link/frames.h"
#include "tests/support/checks.h"
#include "tests/support/memory_link.h"

namespace cleave {
namespace {

// A leader's link to a partner whose Hello is given.
class Handshake : public testing::Test {
 protected:
  absl::Status InviteAfter(uint32_t version, const std::vector<std::string>& features,
                           std::span<const ProtocolFeature> needs = {}) {
    Frame frame;
    frame.mutable_hello()->set_protocol_version(version);
    frame.mutable_hello()->mutable_features()->Assign(features.begin(), features.end());
    ABSL_RETURN_IF_ERROR(links_.at_partner->Send(frame));
    return Invite("bank", std::array{&leader()}, std::array<v1::Invitation, 1>(), needs);
  }

  Link& leader() const { return *links_.at_leader; }
  Link& partner() const { return *links_.at_partner; }

 private:
  LinkPair links_ = MemoryLinks("bank", "bureau", nullptr);
};

TEST_F(Handshake, KeepsVersionOneAndNamesEveryFeature) {
  ASSERT_THAT(InviteAfter(1, {}), IsOk());
  const v1::Hello hello = Must(Await(partner(), Frame::kHello)).hello();
  EXPECT_EQ(hello.protocol_version(), 1);
  EXPECT_THAT(hello.features(), testing::Contains("failure-causes"));
  EXPECT_EQ(hello.features_size(), std::ssize(kProtocolFeatures));
  EXPECT_FALSE(leader().PeerHas(kFailureCauses));
}

TEST_F(Handshake, IgnoresFeaturesThatItDoesNotKnow) {
  ASSERT_THAT(InviteAfter(1, {"from-a-later-release", "failure-causes"}, {&kFailureCauses, 1}),
              IsOk());
  EXPECT_TRUE(leader().PeerHas(kFailureCauses));
}

TEST_F(Handshake, DoesNotInviteAPartnerThatLacksANeededFeature) {
  const absl::Status status = InviteAfter(1, {}, std::array{kFailureCauses});
  EXPECT_EQ(CauseOf(status), Cause::kIncompatible);
  EXPECT_THAT(status.message(),
              HasSubstr("failure-causes, which bureau lacks. Upgrade Cleave at bureau."));
  EXPECT_THAT(Await(partner(), Frame::kHello).status(), IsOk());
  EXPECT_EQ(leader().traffic().sent, partner().traffic().received);
}

TEST_F(Handshake, SaysWhoHasToUpgradeForAnotherVersion) {
  const absl::Status status = InviteAfter(2, {});
  EXPECT_EQ(CauseOf(status), Cause::kIncompatible);
  EXPECT_THAT(status.message(), HasSubstr("Upgrade Cleave at bank."));
}

class FarewellCause : public Handshake {
 protected:
  Cause HeardBy(const std::vector<std::string>& features) {
    EXPECT_THAT(InviteAfter(1, features), IsOk());
    CloseLink(leader(), Error(Cause::kInputsChanged, ""));
    absl::Status end;
    while (end.ok()) end = partner().Receive().status();
    return RootCause(end);
  }
};

TEST_F(FarewellCause, IsSentToAPeerWithTheFeature) {
  EXPECT_EQ(HeardBy({"failure-causes"}), Cause::kInputsChanged);
}
TEST_F(FarewellCause, IsNotSentToAPeerWithout) { EXPECT_EQ(HeardBy({}), Cause::kPausedAtPeer); }

}  // namespace
}  // namespace cleave
