#include "core/link/frame_parser.h"

#include "core/base/limits.h"
#include "tests/support/checks.h"
#include "tests/support/memory_link.h"

namespace cleave {
namespace {

absl::StatusOr<Frame> FrameFrom(const std::string& bytes) {
  return ParseFrame(*MemoryLinks("bank", "bureau").at_partner, bytes);
}

// `unit`, three million times, within the body with this tag.
std::string Flood(std::string_view tag, std::string_view unit) {
  std::string units;
  for (int i = 0; i < 3'000'000; ++i) units += unit;
  Frame frame;
  frame.set_blinded(units);
  return frame.SerializeAsString().replace(0, 1, tag);
}

TEST(ParseFrame, RefusesAFloodOfValuesOfAnyKind) {
  constexpr std::string_view kRoster = "\x9A\x02";
  constexpr std::string_view kCut = "J";
  const std::string empty_key("\x0A\0", 2);
  const std::string_view unknown_number = "\x78\x01";
  const std::string_view two_sizes = "\x1A\x02\x01\x01";
  for (const std::string& bytes :
       {Flood(kRoster, empty_key), Flood(kCut, unknown_number), Flood(kCut, two_sizes)}) {
    EXPECT_THAT(FrameFrom(bytes).status(), StatusIs(kFailedPrecondition, HasSubstr("too many")));
  }
  EXPECT_THAT(FrameFrom("\x7B\x78\x01\x7C").status(),
              StatusIs(kFailedPrecondition, HasSubstr("not a frame")));
}

TEST(ParseFrame, TakesAsManyRowsAsTwoTablesMayHave) {
  Frame frame;
  frame.mutable_rows()->mutable_train()->resize(3'000'000, 70'000);
  SetLimits({.ids = 1'500'000});
  EXPECT_THAT(FrameFrom(frame.SerializeAsString()).status(), IsOk());
  frame.mutable_rows()->add_test(0);
  EXPECT_THAT(FrameFrom(frame.SerializeAsString()).status(),
              StatusIs(kFailedPrecondition, HasSubstr("limits.ids")));
  SetLimits({});
}

}  // namespace
}  // namespace cleave
