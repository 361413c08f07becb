#include "core/nn/blob.h"

#include "core/tensor/safetensors.h"
#include "tests/support/models.h"

namespace cleave {
namespace {

TEST(Blob, TrainsOnExactlyAsTheModelThatWroteIt) {
  Model model = SmallModel();
  TrainOnce(model, 1);
  TrainOnce(model, 2);
  Blob blob = Must(DecodeBlob(EncodeBlob({{"top", &model}}, {{"job", "j"}})));
  Model& restored = blob.models.at("top");
  EXPECT_EQ(blob.facts.at("job"), "j");
  EXPECT_EQ(TrainOnce(restored, 3), TrainOnce(model, 3));
  EXPECT_TRUE(Equal(restored.Weights(), model.Weights()));
  EXPECT_TRUE(Equal(restored.OptimizerState(), model.OptimizerState()));
  EXPECT_TRUE(model.OptimizerState().contains("0.weight.exp_avg_sq"));
}

TEST(Blob, IsRefusedWhenCutShortOrAlteredAnywhere) {
  const Model model = SmallModel();
  const std::string bytes = EncodeBlob({{"top", &model}}, {{"job", "j"}});
  for (size_t at = 0; at < bytes.size(); at += 7) {
    EXPECT_THAT(DecodeBlob(bytes.substr(0, at)).status(), StatusIs(kDataLoss)) << at;
    std::string altered = bytes;
    altered[at] ^= 1;
    EXPECT_THAT(DecodeBlob(altered).status(), Not(IsOk())) << at;
  }
}

TEST(Blob, FromANewerReleaseIsRefusedByItsVersion) {
  const Model model = SmallModel();
  Safetensors file = Must(DecodeSafetensors(EncodeBlob({{"top", &model}}, {})));
  file.metadata["cleave.format"] = "99";
  EXPECT_THAT(DecodeBlob(EncodeSafetensors(file)).status(),
              StatusIs(kFailedPrecondition, HasSubstr("format 99")));
}

}  // namespace
}  // namespace cleave
