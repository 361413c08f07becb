#include "core/tensor/device.h"

#include <future>

#include "core/random/distributions.h"
#include "tests/support/tensors.h"

namespace cleave {
namespace {

TEST(FindDevice, TakesAnyLetterCaseAndNamesWhatIsAbsent) {
  EXPECT_TRUE(Must(FindDevice("CPU")).is_cpu());
  EXPECT_EQ(Must(FindDevice("Auto")),
            FindDevice("gpu").value_or(FindDevice("MPS").value_or(c10::kCPU)));
  for (const char* absent : {"cuda:99", "GPU:99", "cuda:300"}) {
    EXPECT_THAT(FindDevice(absent).status(), StatusIs(kNotFound, HasSubstr(absent)));
  }
  for (const char* wrong : {"", "tpu", "cuda:", "cuda:-1", "gpu:0:1", "cuda:x"}) {
    EXPECT_THAT(FindDevice(wrong).status(), IsInvalid("Use cpu, cuda:N")) << wrong;
  }
}

// The meta device, which holds no data, is in every build.
TEST(DeviceScope, NestsAndBelongsToItsThread) {
  {
    const DeviceScope outer(c10::kMeta);
    {
      const DeviceScope inner(c10::kCPU);
      EXPECT_TRUE(TensorOf("[1]").is_cpu());
    }
    EXPECT_TRUE(TensorOf("[1]").is_meta());
    EXPECT_TRUE(Must(Normal(Key(1), {2})).is_meta());
    EXPECT_TRUE(std::async(std::launch::async, CurrentDevice).get().is_cpu());
  }
  EXPECT_TRUE(CurrentDevice().is_cpu());
}

}  // namespace
}  // namespace cleave
