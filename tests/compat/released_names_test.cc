#include "core/party/party.h"
#include "core/protocol/wire.h"
#include "core/random/key.h"
#include "tests/support/checks.h"

namespace cleave {
namespace {

TEST(ReleasedNames, ReachTheSameStoresAsTheNewOnes) {
  const Scratch scratch;
  const Party party = Must(Party::Create(scratch.folder() / "bank", {.name = "bank"}, Key(1)));
  const Registry registry = party.registry();
  ASSERT_THAT(
      registry.Trust({"bureau", "", Must(MakeIdentity("bureau")).certificate}, Replace::kNo),
      IsOk());
  Must(registry.AddDataset("d", scratch.Write("d.csv", "id,a,b\n1,2,3\n"), {}, Replace::kNo));
  Must(registry.AddGrant({"bureau", "d", {"B"}}));

  const PartyFolder folder = Must(PartyFolder::Open(party.folder()));
  EXPECT_THAT(Must(folder.grants().Allow({"bureau", "d", kUseTrain})).columns, ElementsAre("b"));
  ASSERT_THAT(registry.Untrust("bureau"), IsOk());
  EXPECT_THAT(Must(folder.grants().List()), testing::IsEmpty());
  EXPECT_THAT(party.jobs().LoadPart("job-1").status(), StatusIs(kNotFound));
}

}  // namespace
}  // namespace cleave
