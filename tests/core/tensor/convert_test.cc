#include "core/tensor/convert.h"

#include "core/tensor/dtype.h"
#include "core/tensor/variable.h"
#include "tests/support/tensors.h"

namespace cleave {
namespace {

TEST(ToTensor, PromotesToTheFirstDtypeThatSuitsEveryValue) {
  const struct {
    const char* lists;
    const char* want;
  } cases[] = {
      {"true", "[] bool"},
      {"[1, true]", "[2] int32"},
      {"[[1], [3000000000]]", "[2, 1] int64"},
      {"[[1, 2.5], [true, 3000000000]]", "[2, 2] float32"},
      {"[[], []]", "[2, 0] float32"},
  };
  for (const auto& c : cases) {
    const at::Tensor x = TensorOf(c.lists);
    EXPECT_EQ(absl::StrCat(ShapeText(x.sizes()), " ", DtypeName(x.scalar_type())), c.want);
  }
  EXPECT_THAT(ToHost<int64_t>(TensorOf("[9007199254740993]")), ElementsAre(9007199254740993));
  EXPECT_THAT(ToHost<double>(Must(ToTensor({0.1, 2}, "float64"))), ElementsAre(0.1, 2));
  EXPECT_EQ(
      Must(Stack({TensorOf("[1]"), Must(ToTensor(Json::array({0.5}), "float16"))})).scalar_type(),
      at::kHalf);
}

TEST(ToTensor, RefusesWhatItWouldHaveToGuessOrWrap) {
  EXPECT_THAT(ToTensor(Json::parse("[[1, 2], [3]]")).status(),
              IsInvalid("values[1]: expected a list of 2"));
  EXPECT_THAT(ToTensor(Json::parse("[1, null]")).status(),
              IsInvalid("values[1]: expected a number"));
  EXPECT_THAT(ToTensor(300, "uint8").status(), IsInvalid("outside the range of uint8"));
  EXPECT_THAT(ToTensor(1, "flaot32").status(), IsInvalid("Did you mean \"float32\""));
  EXPECT_THAT(Stack({TensorOf("[1]"), TensorOf("[1, 2]")}).status(), IsInvalid("one shape"));
}

TEST(FromBuffer, CopiesAndWidensUnsignedTypes) {
  std::vector<uint16_t> buffer = {65535, 1, 2, 3};
  const at::Tensor x = Must(FromBuffer<uint16_t>(buffer, {2, 2}));
  buffer[1] = 9;
  EXPECT_EQ(x.scalar_type(), at::kInt);
  EXPECT_THAT(ToHost<int>(x.t()), ElementsAre(65535, 2, 1, 3));
  EXPECT_EQ(Must(Cast(x, "uint32")).scalar_type(), at::kLong);
  EXPECT_THAT(Values(Must(Cast(TensorOf("[1.1, -3]"), "float8_e4m3fn"))), ElementsAre(1.125, -3));
  EXPECT_THAT(FromBuffer<uint16_t>(buffer, {3}).status(), IsInvalid("shape [3]"));
}

TEST(Variable, TakesNewValuesAndLeavesTheOldToThoseWhoHoldThem) {
  Variable variable(TensorOf("[1.0, 2]"));
  const at::Tensor old = variable.value();
  EXPECT_THAT(variable.Assign(TensorOf("[3, 4]")), IsOk());
  EXPECT_THAT(variable.Assign(TensorOf("[5]")), IsInvalid("shape [1]"));
  EXPECT_THAT(Values(variable.value()), ElementsAre(3, 4));
  EXPECT_THAT(Values(old), ElementsAre(1, 2));
  EXPECT_TRUE(variable.value().requires_grad());
  variable.set_trainable(false);
  EXPECT_FALSE(variable.value().requires_grad());
  EXPECT_FALSE(Variable(TensorOf("[1]")).trainable());
}

}  // namespace
}  // namespace cleave
