#include "core/party/party.h"

#include "tests/support/checks.h"

namespace cleave {
namespace {

class PartyTest : public testing::Test {
 protected:
  static Card NewCard(const std::string& name, int days = 10) {
    return {name, "127.0.0.1:1", Must(MakeIdentity(name, std::chrono::days(days))).certificate};
  }

  const Scratch scratch;
  const Path folder = scratch.folder() / "bank";
  const Party party = Must(Party::Create(folder, {.name = "bank"}, Key(1)));
  const Registry registry = party.registry();
};

TEST_F(PartyTest, IsNeverCreatedOverAnother) {
  EXPECT_THAT(Party::Create(folder, {.name = "other"}, Key(2)).status(), StatusIs(kAlreadyExists));
  const Party reopened = Must(Party::Open(folder));
  EXPECT_EQ(reopened.identity().private_key, party.identity().private_key);
  EXPECT_EQ(reopened.secret().bytes(), Key(1).bytes());
}

TEST_F(PartyTest, KnowsAPeerByItsPinnedCertificateAlone) {
  const Card card = NewCard("bureau");
  const Card impostor = NewCard("bureau");
  ASSERT_THAT(registry.Trust(card, Replace::kNo), IsOk());
  EXPECT_EQ(Must(registry.Authenticate(card.certificate)), "bureau");
  EXPECT_THAT(registry.Authenticate(impostor.certificate).status(), StatusIs(kUnauthenticated));
  EXPECT_THAT(registry.Authenticate("").status(), StatusIs(kUnauthenticated));

  EXPECT_THAT(registry.Trust(impostor, Replace::kNo), StatusIs(kAlreadyExists));
  EXPECT_THAT(registry.Trust({"alias", "", card.certificate}, Replace::kYes),
              StatusIs(kAlreadyExists));
  ASSERT_THAT(registry.Trust(impostor, Replace::kYes), IsOk());
  EXPECT_THAT(registry.Authenticate(card.certificate).status(), StatusIs(kUnauthenticated));
}

TEST_F(PartyTest, RefusesAnExpiredCertificateEvenIfPinned) {
  const Card card = NewCard("bureau", -1);
  EXPECT_THAT(ReadCard(scratch.Write("card.yaml", FormatCard(card))).status(),
              StatusIs(kInvalidArgument, HasSubstr("expired")));
  ASSERT_THAT(registry.Trust(card, Replace::kNo), IsOk());
  EXPECT_THAT(registry.Authenticate(card.certificate).status(),
              StatusIs(kUnauthenticated, HasSubstr("expired")));
}

TEST_F(PartyTest, ShowsAPeerOnlyTheGrantedColumns) {
  ASSERT_THAT(registry.Trust(NewCard("bureau"), Replace::kNo), IsOk());
  Must(registry.AddDataset("d", scratch.Write("d.csv", "id,a,b,c\n1,2,3,4\n"), {}, Replace::kNo));
  Must(registry.AddGrant({"bureau", "d", {"C", "a"}}));
  EXPECT_THAT(
      Must(registry.ReadGranted(Must(registry.Allow({"bureau", "d", kUseTrain})))).table().names(),
      ElementsAre("a", "c"));
  EXPECT_THAT(registry.Allow({"other", "d", kUseTrain}).status(), StatusIs(kPermissionDenied));
}

TEST_F(PartyTest, RefusesAKeyThatIsNotItsCertificates) {
  scratch.Write("bank/key.pem", Must(MakeIdentity("bank")).private_key);
  EXPECT_THAT(Party::Open(folder).status(), StatusIs(kDataLoss, HasSubstr("not a pair")));
}

TEST_F(PartyTest, RefusesADatabaseFromANewerRelease) {
  Must(Must(Database::Open(folder / "party.db"))->Run("PRAGMA user_version = 99"));
  EXPECT_THAT(Party::Open(folder).status(), StatusIs(kFailedPrecondition, HasSubstr("format 99")));
}

TEST(CheckAddress, TakesOnlyAHostAndAPort) {
  for (const char* address : {"bureau.example:7443", "127.0.0.1:1", "[::1]:65535"}) {
    EXPECT_THAT(CheckAddress(address), IsOk()) << address;
  }
  for (const char* address :
       {"7443", ":7443", "host:0", "host:65536", "unix:/tmp/x", "a/b:1", "::1:5"}) {
    EXPECT_THAT(CheckAddress(address), StatusIs(kInvalidArgument)) << address;
  }
}

}  // namespace
}  // namespace cleave
