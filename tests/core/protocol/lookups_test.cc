#include "core/protocol/lookups.h"

#include <future>

#include "core/protocol/opening.h"
#include "tests/support/checks.h"
#include "tests/support/memory_link.h"

namespace cleave {
namespace {

// One lookup of two ids, with cuts three wide.
absl::Status LookUpThrough(const Tap& tap) {
  const LinkPair links = MemoryLinks("bank", "bureau", tap);
  auto partner = std::async(std::launch::async, [&] {
    absl::Status status = AwaitInvitation("bureau", *links.at_partner).status();
    const auto look = [](const std::vector<std::string>& keys) {
      return RowCuts(std::ssize(keys), 3);
    };
    if (status.ok()) status = PartnerLookups(*links.at_partner, 3, look);
    links.at_partner->Close(FarewellFor(status));
  });
  absl::Status status = OpenLookups("bank", *links.at_leader, "job-1", {"bureau", "d", 3});
  status.Update(SendLookup(*links.at_leader, std::vector<std::string>{"a", "b"}));
  if (status.ok()) status = AwaitFound(*links.at_leader, 2, 3).status();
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
