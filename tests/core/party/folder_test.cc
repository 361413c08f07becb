#include "core/party/folder.h"

#include <future>

#include "core/owner/identity.h"
#include "core/owner/sharing.h"
#include "core/owner/trust.h"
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
  PartyFolder party = Must(CreateParty(folder, {.name = "bank"}, Key(1)));
  const PeerStore peers = party.peers();
};

TEST_F(PartyTest, IsNeverCreatedOverAnother) {
  EXPECT_THAT(CreateParty(folder, {.name = "other"}, Key(2)).status(), StatusIs(kAlreadyExists));
  const PartyFolder reopened = Must(PartyFolder::Open(folder));
  EXPECT_EQ(reopened.identity().private_key, party.identity().private_key);
  EXPECT_EQ(reopened.secret().bytes(), Key(1).bytes());
}

TEST_F(PartyTest, KnowsAPeerByItsPinnedCertificateAlone) {
  const Card card = NewCard("bureau");
  const Card impostor = NewCard("bureau");
  ASSERT_THAT(peers.Put(card, Replace::kNo), IsOk());
  EXPECT_EQ(Must(peers.Authenticate(card.certificate)), "bureau");
  EXPECT_THAT(peers.Authenticate(impostor.certificate).status(), StatusIs(kUnauthenticated));
  EXPECT_THAT(peers.Authenticate("").status(), StatusIs(kUnauthenticated));

  EXPECT_THAT(peers.Put(impostor, Replace::kNo), StatusIs(kAlreadyExists));
  EXPECT_THAT(peers.Put({"alias", "", card.certificate}, Replace::kYes), StatusIs(kAlreadyExists));
  ASSERT_THAT(peers.Put(impostor, Replace::kYes), IsOk());
  EXPECT_THAT(peers.Authenticate(card.certificate).status(), StatusIs(kUnauthenticated));
}

TEST_F(PartyTest, RefusesAnExpiredCertificateEvenIfPinned) {
  const Card card = NewCard("bureau", -1);
  EXPECT_THAT(ReadCard(scratch.Write("card.yaml", FormatCard(card))).status(),
              StatusIs(kInvalidArgument, HasSubstr("expired")));
  ASSERT_THAT(peers.Put(card, Replace::kNo), IsOk());
  EXPECT_THAT(peers.Authenticate(card.certificate).status(),
              StatusIs(kUnauthenticated, HasSubstr("expired")));
}

TEST_F(PartyTest, ShowsAPeerOnlyTheGrantedColumns) {
  ASSERT_THAT(peers.Put(NewCard("bureau"), Replace::kNo), IsOk());
  Must(AddDataset(party, "d", {scratch.Write("d.csv", "id,a,b,c\n1,2,3,4\n")}, Replace::kNo));
  Must(AddGrant(party, {"bureau", "d", {"C", "a"}}));
  EXPECT_THAT(
      Must(party.datasets().ReadGranted(Must(party.grants().Allow({"bureau", "d", kUseTrain}))))
          .table()
          .names(),
      ElementsAre("a", "c"));
  EXPECT_THAT(party.grants().Allow({"other", "d", kUseTrain}).status(),
              StatusIs(kPermissionDenied));
}

TEST_F(PartyTest, RefusesAKeyThatIsNotItsCertificates) {
  scratch.Write("bank/key.pem", Must(MakeIdentity("bank")).private_key);
  EXPECT_THAT(PartyFolder::Open(folder).status(), StatusIs(kDataLoss, HasSubstr("not a pair")));
}

TEST_F(PartyTest, RefusesADatabaseFromANewerRelease) {
  Must(Must(Database::Open(folder / "party.db"))->Run("PRAGMA user_version = 99"));
  EXPECT_THAT(PartyFolder::Open(folder).status(),
              StatusIs(kFailedPrecondition, HasSubstr("format 99")));
}

TEST_F(PartyTest, KeepsNoChangeWhoseAuditEntryCannotBeWritten) {
  Must(TrustPeer(party, NewCard("bureau"), "", Replace::kNo));
  const DatasetSource source = {scratch.Write("d.csv", "id,a\n1,2\n")};
  Must(AddDataset(party, "d", source, Replace::kNo));
  Must(AddGrant(party, {"bureau", "d"}));
  Must(TrustApplication(party, "web", NewCard("web").certificate));
  Must(party.database().Run(
      "CREATE TRIGGER refuse BEFORE INSERT ON audit BEGIN SELECT RAISE(ABORT, 'no entry'); END"));
  const auto contents = [&] {
    return std::vector{Must(party.database().Run("SELECT * FROM peers")),
                       Must(party.database().Run("SELECT * FROM datasets")),
                       Must(party.database().Run("SELECT * FROM weights")),
                       Must(party.database().Run("SELECT * FROM grants")),
                       Must(party.database().Run("SELECT * FROM applications"))};
  };
  const auto before = contents();

  for (const absl::Status& status :
       {TrustPeer(party, NewCard("shop"), "", Replace::kNo).status(), UntrustPeer(party, "bureau"),
        AddDataset(party, "e", source, Replace::kNo).status(),
        AddWeights(party, "w", "bytes", Replace::kNo),
        AddGrant(party, {"bureau", "d", {"a"}}).status(), RevokeGrant(party, "bureau", "d"),
        TrustApplication(party, "app", NewCard("app").certificate).status(),
        UntrustApplication(party, "web"), ReplaceIdentity(folder, std::nullopt).status()}) {
    EXPECT_THAT(status.message(), HasSubstr("no entry"));
  }
  EXPECT_EQ(contents(), before);
  EXPECT_EQ(Must(PartyFolder::Open(folder)).identity().certificate, party.identity().certificate);
}

TEST_F(PartyTest, AuditsNoChangeThatFailed) {
  EXPECT_THAT(UntrustPeer(party, "nobody"), StatusIs(kNotFound));
  EXPECT_THAT(Must(party.audit().List()), testing::IsEmpty());
}

TEST_F(PartyTest, ReadsWhileAWriteWaitsForTheLock) {
  std::future<absl::Status> waiting;
  ASSERT_THAT(party.Change({.action = "first"},
                           [&](const Stores&) {
                             waiting = std::async(std::launch::async, [&] {
                               return party.audit().RecordOwner("second", "", "", "");
                             });
                             EXPECT_EQ(waiting.wait_for(std::chrono::milliseconds(100)),
                                       std::future_status::timeout);
                             return peers.Names().status();
                           }),
              IsOk());
  EXPECT_THAT(waiting.get(), IsOk());
  EXPECT_EQ(Must(party.audit().List()).back().action, "second");
}

TEST_F(PartyTest, ListsJobsAndAuditEntriesInPages) {
  ASSERT_THAT(
      party.Change({},
                   [](const Stores& stores) -> absl::Status {
                     for (int i = 0; i < 400; ++i) {
                       v1::Job job;
                       job.set_id(absl::StrCat("job-", i));
                       ABSL_RETURN_IF_ERROR(stores.jobs().Add(job, {}));
                       ABSL_RETURN_IF_ERROR(stores.audit().RecordOwner("train", "", job.id(), ""));
                     }
                     return absl::OkStatus();
                   }),
      IsOk());

  const auto is_job = [](const char* id) { return testing::Property(&v1::Job::id, id); };
  EXPECT_THAT(Must(party.jobs().List("job-9", 2)), ElementsAre(is_job("job-10"), is_job("job-11")));
  EXPECT_THAT(party.jobs().List("job-400", 2).status(), StatusIs(kNotFound));
  EXPECT_THAT(Must(party.audit().List(10, 1)),
              ElementsAre(testing::Field(&AuditEntry::job, "job-10")));
  int visited = 0;
  EXPECT_THAT(party.jobs().ForEach([&](const v1::Job& job) {
    EXPECT_EQ(job.id(), absl::StrCat("job-", visited++));
    return absl::OkStatus();
  }),
              IsOk());
  EXPECT_EQ(visited, 400);
}

TEST_F(PartyTest, ReloadsWhatNeedsNoRestart) {
  const Config& before = party.config();
  scratch.Write("bank/party.yaml", "{name: other, jobs: 9, listen: '127.0.0.1:1'}");
  EXPECT_THAT(Must(party.Reload()), ElementsAre("name", "listen"));
  EXPECT_EQ(party.name(), "bank");
  EXPECT_EQ(party.config().jobs, 9);
  EXPECT_EQ(before.jobs, 4);

  scratch.Write("bank/party.yaml", "{name: bank, jobs: none}");
  EXPECT_THAT(party.Reload().status(), IsInvalid("jobs"));
  EXPECT_EQ(party.config().jobs, 9);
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
