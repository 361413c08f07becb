#include "core/tensor/safetensors.h"

#include "ATen/ops/arange.h"
#include "ATen/ops/empty.h"

#include "tests/support/tables.h"

namespace cleave {
namespace {

std::string WithHeader(const std::string& header, const std::string& data) {
  std::string length(8, '\0');
  length[0] = static_cast<char>(header.size());
  return length + header + data;
}

TEST(Safetensors, KeepsValuesDtypesAndMetadata) {
  const Safetensors contents = {{{"transposed", at::arange(6, at::kFloat).view({2, 3}).t()},
                                 {"scalar", at::arange(1, at::kLong).add(7).squeeze()},
                                 {"flags", at::arange(3, at::kLong).gt(0)},
                                 {"empty", at::empty({0, 4}, at::kHalf)}},
                                {{"note", "é\n"}}};
  const Safetensors decoded = Must(DecodeSafetensors(EncodeSafetensors(contents)));
  EXPECT_TRUE(Equal(decoded.tensors, contents.tensors));
  EXPECT_EQ(decoded.tensors.at("empty").scalar_type(), at::kHalf);
  EXPECT_EQ(decoded.metadata, contents.metadata);
}

TEST(Safetensors, RefusesAHeaderThatLies) {
  const auto file = [](const std::string& fields) {
    return WithHeader("{\"a\":{" + fields + "}}", "1234");
  };
  ASSERT_THAT(DecodeSafetensors(file(R"("dtype":"F32","shape":[1],"data_offsets":[0,4])")).status(),
              IsOk());
  for (const char* fields : {
           R"("dtype":"F32","shape":[2],"data_offsets":[0,4])",
           R"("dtype":"F32","shape":[2],"data_offsets":[0,8])",
           R"("dtype":"F32","shape":[-1,-1],"data_offsets":[0,4])",
           R"("dtype":"F32","shape":[4611686018427387905],"data_offsets":[0,4])",
           R"("dtype":"U8","shape":[2],"data_offsets":[0,2])",
           R"("dtype":"U8","shape":[2],"data_offsets":[2,4])",
           R"("dtype":"BOOL","shape":[4],"data_offsets":[0,4])",
           R"("dtype":"X","shape":[1],"data_offsets":[0,4])",
           R"("shape":[1])",
       }) {
    EXPECT_THAT(DecodeSafetensors(file(fields)).status(), StatusIs(kInvalidArgument)) << fields;
  }
}

}  // namespace
}  // namespace cleave
