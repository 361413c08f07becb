// Layers that pick a part of their input, or reduce an axis of it.
#include <algorithm>
#include <string>

#include "absl/strings/str_cat.h"

#include "core/base/text.h"
#include "core/nn/layers/arguments.h"
#include "core/nn/layers/families.h"

namespace cleave {
namespace {

// A layer that takes `axis` away.
Layer WithoutAxis(const Spec& input, int64_t axis, TensorFunction function) {
  Layer layer = {input, OnTensor(std::move(function)), PaddingAlong(input.shape[axis])};
  if (input.shape[axis] != kBatch) layer.output.shape.erase(layer.output.shape.begin() + axis);
  return layer;
}

// Along the steps of padded sequences, a negative index counts from the end of each row's sequence.
Layer SelectAlong(Fields& args, const Spec& input, int64_t axis, int64_t index) {
  Layer checked = {input};
  Resize(args, checked, axis, index < 0 ? -index : index + 1, 1);
  Layer layer = WithoutAxis(
      input, axis, [=](const at::Tensor& x, const LayerCall&) { return x.select(axis, index); });
  layer.min_steps = checked.min_steps;
  layer.keeps_range = true;
  return layer;
}

constexpr Range<int64_t> kAnyIndex = {-kMaxElements, kMaxElements};

Layer MakeIndex(Fields& args, const Site& site) {
  const Spec& input = site.input;
  if (input.items.empty()) {
    if (input.shape[0] == kBatch) {
      args.Fail("", absl::StrCat("Index picks from a tuple, or along axis 0, which in ",
                                 SpecText(input), " is the batch. Remove it, or use Select."));
    }
    return SelectAlong(args, input, 0, args.Int("index", kAnyIndex));
  }
  const int64_t count = std::ssize(input.items);
  const std::string text = args.Text("index");
  const auto named = std::ranges::find(input.names, text);
  int64_t index = named - input.names.begin();
  if (named == input.names.end()) {
    if (!input.names.empty() && !ParseNumber(text)) args.ChoiceIndex("index", input.names, {});
    index = (args.Int("index", {-count, count - 1}) + count) % count;
  }
  return {.output = input.items[index],
          .forward = [index](const Value& x, const LayerCall&) { return x.items[index]; },
          .keeps_range = true};
}

Layer MakeSelect(Fields& args, const Site& site) {
  const int64_t axis = ReadInnerAxis(args, "dim", site.input.shape);
  // FATE has written it under both names.
  const bool short_name = args.Has("idx") && !args.Has("index");
  return SelectAlong(args, site.input, axis, args.Int(short_name ? "idx" : "index", kAnyIndex));
}

// As in FATE: the last element along `dim`, and then `start` to `end` of axis 0.
Layer MakeSelectRange(Fields& args, const Site& site) {
  const int64_t axis = ReadInnerAxis(args, "dim", site.input.shape);
  const int64_t start = args.Int("start", kAnyIndex, 0);
  const int64_t end = args.Has("end") ? args.Int("end", kAnyIndex) : kMaxElements;
  Layer layer = SelectAlong(args, site.input, axis, -1);
  int64_t& size = layer.output.shape[0];
  if (!IsKnown(size)) {
    // In FATE such a network trains only if the range holds the whole batch.
    if (size == kBatch && start == 0 && end > 0) return layer;
    args.Fail("",
              absl::StrCat("as in FATE, start and end apply to axis 0 of ", SpecText(layer.output),
                           ", which cannot be cut. For a range along dim, use Narrow."));
    return layer;
  }
  const auto within = [&](int64_t i) { return std::clamp<int64_t>(i < 0 ? i + size : i, 0, size); };
  size = within(end) - within(start);
  if (size < 1) args.Fail("end", "the range is empty.");
  layer.forward = OnTensor([=](const at::Tensor& x, const LayerCall&) {
    return x.select(axis, -1).slice(0, start, end);
  });
  return layer;
}

Layer MakeNarrow(Fields& args, const Site& site) {
  const int64_t axis = ReadInnerAxis(args, "dim", site.input.shape);
  const int64_t start = args.Int("start", kAnyIndex);
  const int64_t length = args.Int("length", {1, start < 0 ? -start : kMaxElements});
  Layer layer = {.output = site.input,
                 .forward = OnTensor([=](const at::Tensor& x, const LayerCall&) {
                   return x.narrow(axis, start, length);
                 }),
                 .padding = PaddingAlong(site.input.shape[axis]),
                 .keeps_range = true};
  Resize(args, layer, axis, start < 0 ? -start : start + length, length);
  layer.output.shape[axis] = length;
  return layer;
}

Layer MakeSum(Fields& args, const Site& site) {
  const int64_t axis = ReadInnerAxis(args, "dim", site.input.shape);
  Layer layer = WithoutAxis(site.input, axis,
                            [=](const at::Tensor& x, const LayerCall&) { return x.sum(axis); });
  if (!c10::isFloatingType(site.input.dtype)) layer.output.dtype = at::kLong;
  layer.keeps_range = site.input.shape[axis] == 1;
  return layer;
}

Layer MakeMean(Fields& args, const Site& site) {
  const int64_t axis = ReadInnerAxis(args, "dim", site.input.shape);
  Layer layer = WithoutAxis(site.input, axis,
                            [=](const at::Tensor& x, const LayerCall&) { return x.mean(axis); });
  layer.keeps_range = true;
  return layer;
}

}  // namespace

std::vector<LayerKind> PickingKinds() {
  constexpr Takes kTakesTensor = {.form = Takes::Form::kTensor};
  return {
      {"Index", MakeIndex, {.text = "a tuple", .form = Takes::Form::kAnything}},
      {"Select", MakeSelect, kTakesTensor},
      {"SelectRange", MakeSelectRange, kTakesTensor},
      {"Narrow", MakeNarrow, kTakesTensor},
      {"Sum", MakeSum, kTakesTensor},
      {"Mean", MakeMean},
  };
}

}  // namespace cleave
