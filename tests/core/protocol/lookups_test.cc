#include "core/protocol/lookups.h"

#include <future>

#include "core/protocol/opening.h"
#include "tests/support/checks.h"
#include "tests/support/federation.h"
#include "tests/support/memory_link.h"
#include "tests/support/tables.h"

namespace cleave {
namespace {

// The parts of a model with cuts three wide.
struct Served {
  Served() {
    const Job job = Must(ParseJob(Yaml(R"(
      task: binary
      parties:
        - {name: bank, dataset: d, label: y}
        - {name: bureau, dataset: d, bottom: [{layer: Linear, out_features: 3}]}
      top: [{layer: Linear, out_features: 1}]
      train: {epochs: 0})")));
    bank.dataset = bureau.dataset = Must(DatasetOf("id,y\n1,0\n2,1\n3,0\n4,1\n"));
    Attempt(job, {&bank, &bureau}, absl::InfiniteDuration());
  }

  MemoryParty bank{"bank", 1};
  MemoryParty bureau{"bureau", 2};
};

// One lookup of two ids.
absl::Status LookUpThrough(const Tap& tap) {
  const Served served;
  const LinkPair links = MemoryLinks("bank", "bureau", tap);
  auto partner = std::async(std::launch::async, [&] {
    absl::Status status = AwaitInvitation("bureau", *links.at_partner).status();
    const auto look = [](const std::vector<std::string>& keys) {
      return RowCuts(std::ssize(keys), 3);
    };
    if (status.ok()) status = PartnerLookups(*links.at_partner, served.bureau.part(), {}, look);
    links.at_partner->Close(FarewellFor(status));
  });
  const Part part = served.bank.part();
  absl::StatusOr<Lookups> lookups = Lookups::Open(*links.at_leader, part, 0);
  v1::Lookup lookup;
  lookup.add_keys("a");
  lookup.add_keys("b");
  absl::Status status = lookups.ok() ? lookups->Send(lookup) : lookups.status();
  if (status.ok()) status = lookups->AwaitFound(2).status();
  links.at_leader->Close({});
  partner.get();
  return status;
}

TEST(Lookups, FailOnAnyBadFrame) {
  EXPECT_THAT(LookUpThrough(nullptr), IsOk());
  const struct {
    Frame::BodyCase body;
    std::function<void(Frame&)> corrupt;
    const char* want;
  } cases[] = {
      {Frame::kInvitation,
       [](Frame& f) { f.mutable_invitation()->mutable_score()->set_dataset("../d"); }, "malformed"},
      {Frame::kCutWidth, [](Frame& f) { f.set_cut_width(4); }, "cut_width 4"},
      {Frame::kLookup, [](Frame& f) { f.set_saved(1); }, "other than a lookup"},
      {Frame::kLookup,
       [](Frame& f) {
         while (f.lookup().keys_size() <= 1024) f.mutable_lookup()->add_keys("x");
       },
       "other than a lookup"},
      {Frame::kFound, [](Frame& f) { f.mutable_found()->mutable_outcomes()->RemoveLast(); },
       "another size"},
      {Frame::kFound, [](Frame& f) { f.mutable_found()->mutable_cuts()->pop_back(); },
       "another size"},
      {Frame::kFound, [](Frame& f) { f.mutable_found()->set_outcomes(1, v1::OUTCOME_UNSPECIFIED); },
       "unknown outcome"},
      {Frame::kFound, [](Frame& f) { f.mutable_found()->set_cuts(std::string(24, '\xFF')); },
       "not finite"},
  };
  for (const auto& c : cases) {
    const absl::Status status = LookUpThrough([&](const std::string&, Frame& frame) {
      if (frame.body_case() == c.body) c.corrupt(frame);
    });
    EXPECT_THAT(status, StatusIs(kFailedPrecondition, HasSubstr(c.want)));
  }
}

}  // namespace
}  // namespace cleave
