#include "core/nn/layers/pad.h"

#include <algorithm>

#include "ATen/ops/pad.h"

#include "core/nn/layers/arguments.h"
#include "core/nn/layers/families.h"

namespace cleave {
namespace {

enum class PadValue : uint8_t { kZero, kGiven };

LayerFactory PadOf(std::string_view mode, PadValue fill = PadValue::kZero) {
  return [=](Fields& args, const Site& site) {
    const Range<int64_t> range = {mode == "constant" ? -kMaxElements : 0, kMaxElements};
    const Shape amounts = ReadSizes(args, "padding", 2 * site.dims, range);
    std::optional<double> value;
    if (fill == PadValue::kGiven) value = args.Number("value", {});
    Layer layer = {site.input, OnTensor([=](const at::Tensor& x, const LayerCall&) {
                     return at::pad(x, amounts, mode, value);
                   })};
    PlanPad(args, layer, amounts, mode);
    return layer;
  };
}

}  // namespace

void PlanPad(Fields& args, Layer& layer, const Shape& amounts, std::string_view mode) {
  int64_t axis = layer.output.rank() - 1;
  for (size_t i = 0; i < amounts.size(); i += 2, --axis) {
    const auto [lesser, greater] = std::minmax(amounts[i], amounts[i + 1]);
    int64_t least = std::max(1 - lesser - greater, -lesser);
    if (mode == "reflect") least = greater + 1;
    if (mode == "circular") least = greater;
    Resize(args, layer, axis, least, layer.output.shape[axis] + lesser + greater);
  }
}

std::vector<LayerKind> PadKinds() {
  std::vector<LayerKind> kinds;
  AddForEachDims("ZeroPad", PadOf("constant"), kTakesPlanes, kinds);
  AddForEachDims("ConstantPad", PadOf("constant", PadValue::kGiven), kTakesPlanes, kinds);
  AddForEachDims("ReflectionPad", PadOf("reflect"), kTakesPlanes, kinds);
  AddForEachDims("ReplicationPad", PadOf("replicate"), kTakesPlanes, kinds);
  AddForEachDims("CircularPad", PadOf("circular"), kTakesPlanes, kinds);
  return kinds;
}

}  // namespace cleave
