#include "core/link/quantize.h"

#include "ATen/ops/zeros.h"

#include "tests/support/models.h"

namespace cleave {
namespace {

at::Tensor OverTheWire(WireKind kind, const at::Tensor& values, const Key* key = nullptr) {
  const std::string bytes = Quantize(kind, PlainValues(values), values.size(1), key);
  EXPECT_EQ(bytes.size(), WireBytes(kind, values.size(0), values.size(1)));
  at::Tensor decoded = EmptyPlain(values.sizes());
  Dequantize(kind, bytes, values.size(1), PlainValues(decoded));
  return decoded;
}

TEST(WireFormats, KeepTheirPrecisionAtAnyScaleAndWidth) {
  // Of values from -1 to 1: half a step.
  const double errors[] = {0, 0x1p-11, 0x1p-8, 1.1 / 255, 1.1 / 15};
  for (const WireFormat& wire : kWireFormats) {
    for (const double scale : {1e-12, 1.0, 1e12}) {
      for (const int64_t width : {1, 2, 7, 130}) {
        SCOPED_TRACE(absl::StrCat(wire.name, " at ", scale, ", ", width, " wide"));
        const at::Tensor values = Random({9, width}).mul(scale);
        EXPECT_LE(OverTheWire(wire.kind, values).sub(values).abs().max().item<double>(),
                  errors[static_cast<size_t>(wire.kind)] * scale);
      }
    }
  }
}

TEST(WireFormats, KeepZerosAndNeverHideWhatIsNotFinite) {
  const Key key(1);
  const at::Tensor cut = Random({5, 40}).relu();
  cut[2].zero_();
  for (const WireFormat& wire : kWireFormats) {
    SCOPED_TRACE(wire.name);
    EXPECT_FALSE(OverTheWire(wire.kind, cut, &key).masked_select(cut.eq(0)).any().is_nonzero());
    for (const float bad : {NAN, INFINITY, -INFINITY}) {
      const at::Tensor spoilt = cut.clone();
      spoilt[3][7].fill_(bad);
      EXPECT_FALSE(AllFinite(OverTheWire(wire.kind, spoilt, &key)));
    }
  }
}

TEST(WireFormats, GiveEachRowItsOwnScaleAndRoundWithoutBias) {
  const at::Tensor scales = TensorOf("[[1e-6], [1.0], [1e6]]").to(at::kFloat);
  const at::Tensor values = Random({3, 33}).mul(scales);
  constexpr int64_t kDraws = 4000;
  const at::Tensor sum = at::zeros({3, 33}, at::kDouble);
  for (int64_t draw = 0; draw < kDraws; ++draw) {
    const Key key(draw);
    sum.add_(OverTheWire(WireKind::kInt4, values, &key));
  }
  EXPECT_LT(sum.div(kDraws).sub(values).div(scales).abs().max().item<double>(), 0.005);
}

}  // namespace
}  // namespace cleave
