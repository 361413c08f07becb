#include <random>

#include "core/base/limits.h"
#include "tests/fuzz/targets.h"
#include "tests/support/checks.h"

namespace cleave {
namespace {

std::string Mutated(std::string text, std::mt19937& random) {
  constexpr std::string_view kPieces[] = {"0", "-1",   "9999999999", "1e308", "\"",
                                          ",", ";",    "\n",         "[",     "{",
                                          "*", "\xFF", "null",       ".nan"};
  for (size_t edits = 1 + random() % 3; edits > 0 && !text.empty(); --edits) {
    const size_t at = random() % text.size();
    const std::string_view piece = kPieces[random() % std::size(kPieces)];
    switch (random() % 6) {
      case 0:
        text.erase(at, 1 + random() % 8);
        break;
      case 1:
        text.insert(at, text.substr(random() % text.size(), random() % 32));
        break;
      case 2:
        text.insert(at, piece);
        break;
      case 3:
        text.replace(at, piece.size(), piece);
        break;
      default:
        text[at] = static_cast<char>(text[at] ^ 1 << random() % 8);
    }
  }
  return text;
}

// Whether `status` is how that kind of input should be refused.
bool IsDueRefusal(std::string_view target, const absl::Status& status) {
  const Cause cause = CauseOf(status);
  if (status.message().empty()) return false;
  if (cause == Cause::kOverLimit) return true;
  if (target == "blob") return absl::IsDataLoss(status) || cause == Cause::kIncompatible;
  // A side may only hear that the other has refused.
  if (target == "exchanges") return !absl::IsInternal(status);
  if (cause == Cause::kBadInput) return absl::IsInvalidArgument(status);
  const bool peers_fault = cause == Cause::kBrokenProtocol || cause == Cause::kIncompatible;
  return target == "frames" &&
         (peers_fault ? BlamedParty(status).has_value() : cause == Cause::kDiverged);
}

class Mutations : public testing::TestWithParam<size_t> {
 protected:
  Mutations() { UseFuzzingLimits(); }
  ~Mutations() override { SetLimits({}); }
};

TEST_P(Mutations, OfGoodInputAreAcceptedOrRefusedForTheRightCause) {
  const FuzzTarget& target = FuzzTargets()[GetParam()];
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a run has to repeat.
  int refused = 0;
  for (const std::string& seed : target.seeds()) {
    ASSERT_THAT(target.run(seed), IsOk()) << seed;
    for (int i = 0; i < target.mutations; ++i) {
      const std::string input = Mutated(seed, random);
      const absl::Status status = Guard([&] { return target.run(input); });
      if (status.ok()) continue;
      ++refused;
      ASSERT_TRUE(IsDueRefusal(target.name, status)) << status << "\n"
                                                     << testing::PrintToString(input);
    }
  }
  EXPECT_GT(refused, 0);
  if (target.bad_inputs == nullptr) return;
  for (const std::string& input : target.bad_inputs())
    EXPECT_TRUE(IsDueRefusal(target.name, target.run(input))) << testing::PrintToString(input);
}

INSTANTIATE_TEST_SUITE_P(Fuzz, Mutations, testing::Range<size_t>(0, FuzzTargets().size()),
                         [](const auto& run) {
                           return std::string(FuzzTargets()[run.param].name);
                         });

}  // namespace
}  // namespace cleave
