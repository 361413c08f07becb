#include "core/tensor/safetensors.h"

#include "ATen/ops/arange.h"
#include "ATen/ops/empty.h"

#include "core/base/key.h"
#include "core/tensor/dtype.h"
#include "core/tensor/encoding.h"
#include "tests/support/tensors.h"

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

TEST(Encodings, KeepEveryBitOfEveryDtype) {
  const auto bits = [](const at::Tensor& x) {
    return x.clone(at::MemoryFormat::Contiguous).flatten().view(at::kByte);
  };
  for (const char* name : {"float16", "float32", "float64", "bfloat16", "float8_e4m3fn",
                           "float8_e5m2", "int8", "int16", "int32", "int64", "uint8", "bool"}) {
    SCOPED_TRACE(name);
    const c10::ScalarType dtype = Must(DtypeFromName(name));
    // Random bytes make NaNs with payloads, and values too small to be normal.
    const at::Tensor bytes = at::empty({64, 64}, at::kByte);
    Key(1).Fill({static_cast<std::byte*>(bytes.data_ptr()), bytes.nbytes()});
    const at::Tensor all = dtype == at::kBool ? bytes.gt(99) : bytes.view(dtype);
    for (const at::Tensor& x :
         {all, all.t(), all.slice(1, 1, 7, 2), all[3][2], all.narrow(0, 0, 0)}) {
      std::string wire;
      AppendBytes(x, wire);
      const Safetensors file = Must(DecodeSafetensors(EncodeSafetensors({{{"x", x}}})));
      for (const at::Tensor& back :
           {Must(TensorFromBytes(dtype, x.sizes(), wire)), file.tensors.at("x")}) {
        EXPECT_EQ(DtypeName(back.scalar_type()), name);
        EXPECT_EQ(back.sizes(), x.sizes());
        EXPECT_TRUE(bits(back).equal(bits(x)));
      }
    }
  }
}

TEST(Safetensors, WidensUnsignedValues) {
  const std::string file =
      WithHeader(R"({"a":{"dtype":"U32","shape":[1],"data_offsets":[0,4]}})", "\xFF\xFF\xFF\xFF");
  EXPECT_THAT(ToHost<int64_t>(Must(DecodeSafetensors(file)).tensors.at("a")),
              ElementsAre(4294967295));
}

TEST(Safetensors, TakesNullMetadataForNone) {
  const Safetensors file = Must(DecodeSafetensors(WithHeader(
      R"({"__metadata__":null,"a":{"dtype":"U8","shape":[1],"data_offsets":[0,1]}})", "x")));
  EXPECT_THAT(file.metadata, testing::IsEmpty());
  EXPECT_THAT(ToHost<int64_t>(file.tensors.at("a")), ElementsAre('x'));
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
           R"("dtype":"F32","shape":[1.5],"data_offsets":[0,4])",
           R"("dtype":"F32","shape":[1],"data_offsets":[0,4.5])",
           R"("dtype":"F32","shape":[1],"data_offsets":[1e308,4])",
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
