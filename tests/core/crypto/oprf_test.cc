#include "core/crypto/oprf.h"

#include "core/base/hash.h"
#include "tests/support/checks.h"
#include "tests/support/hex.h"

namespace cleave {
namespace {

Scalar ScalarFromHex(std::string_view hex) {
  Scalar scalar;
  std::ranges::copy(FromHex(hex), scalar.begin());
  return scalar;
}

TEST(Oprf, GivesTheFirstVectorOfRfc9497) {
  const Scalar key =
      ScalarFromHex("5ebcea5ee37023ccb9fc2d2019f9d7737be85591ae8652ffa9ef0f4d37063b0e");
  const OprfQuery query(
      {FromHex("00")},
      {ScalarFromHex("64d37aed22a27f5191de1c1d69fadb899d8862b58eb4220029e036ec4c1f6706")});
  EXPECT_EQ(query.points(),
            FromHex("609a0ae68c15a3cf6903766461307e5c8bb2f95e7e6550e1ffa2dc99e412803c"));
  const std::string evaluated = Must(PointsTimes(key, query.points()));
  EXPECT_EQ(evaluated, FromHex("7ec6578ae5120958eb2db1745758ff379e77cb64fe77b0b2d8cc917ea0869c7e"));
  EXPECT_EQ(AsChars(Must(query.Finalize(evaluated))[0]),
            FromHex("527759c3d9366f277d8c6020418d96bb393ba2afb20ff90df23fb7708264e2f3"
                    "ab9135e3bd69955851de4b1f9fe8a0973396719b7912ba9ee8aa7d0b5e24bcf6"));
}

TEST(Oprf, GivesAClientWhatTheKeysHolderComputesForAsManyInputsAsWereAnswered) {
  const std::vector<std::string> inputs = {"a", "", "a", std::string(300, 'x'), "b", "c", "d"};
  std::vector<Scalar> blinds(inputs.size());
  std::ranges::generate(blinds, FreshScalar);
  const Scalar key = FreshScalar();
  const OprfQuery query(inputs, blinds);
  const std::string evaluated = Must(PointsTimes(key, query.points()));
  for (size_t count = 0; count <= inputs.size(); ++count) {
    const auto outputs = Must(query.Finalize(evaluated.substr(0, count * kPointBytes)));
    ASSERT_EQ(outputs.size(), count);
    for (size_t i = 0; i < count; ++i) EXPECT_EQ(outputs[i], EvaluateOprf(key, inputs[i]));
  }
  for (const std::string& bad :
       {std::string(kPointBytes, '\0'), std::string(kPointBytes, '\xFF'), evaluated + "x"}) {
    EXPECT_THAT(query.Finalize(bad).status(), StatusIs(kInvalidArgument));
    EXPECT_THAT(PointsTimes(key, bad).status(), StatusIs(kInvalidArgument));
  }
}

}  // namespace
}  // namespace cleave
