// Layers that keep every value, and change the shape or the dtype.
#include <algorithm>
#include <cmath>
#include <functional>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"

#include "core/nn/layers/arguments.h"
#include "core/nn/layers/families.h"
#include "core/tensor/dtype.h"

namespace cleave {
namespace {

Layer Rearranged(Spec output, std::function<at::Tensor(const at::Tensor&)> function) {
  return {.output = std::move(output),
          .forward = OnTensor([function = std::move(function)](
                                  const at::Tensor& x, const LayerCall&) { return function(x); }),
          .padding = Padding::kHandled,
          .keeps_range = true};
}

// The size of one axis that holds all of `sizes`.
int64_t JoinedSize(Fields& args, at::IntArrayRef sizes) {
  for (const int64_t open : {kBatch, kSteps}) {
    if (!AxisOf(open, sizes)) continue;
    if (std::ranges::count(sizes, 1) + 1 == std::ssize(sizes)) return open;
    args.Fail("", open == kBatch
                      ? "it would fold the batch axis into the rows' values. Start at axis 1."
                      : "it would fold in a sequence's steps, whose number is not fixed. Reduce "
                        "them first, with Select, Mean or Sum.");
  }
  return AxisOf(kUnknown, sizes) ? kUnknown : static_cast<int64_t>(KnownElements(sizes));
}

// `sizes` with its one -1 worked out, so that they hold `total` values.
Shape SplitSizes(Fields& args, std::string_view key, Shape sizes, int64_t total) {
  const double known = KnownElements(sizes);
  const auto open = std::ranges::count(sizes, kUnknown);
  const auto whole = static_cast<double>(total);
  const bool fits =
      total == kUnknown || (open == 1 ? std::fmod(whole, known) == 0 : whole == known);
  if (open > 1 || known == 0 || total < kUnknown || !fits) {
    args.Fail(key, absl::StrCat(ShapeText(sizes), " cannot be made of ", ShapeText(total),
                                " values. The sizes must multiply to that, and one may be -1."));
  } else if (total != kUnknown) {
    std::ranges::replace(sizes, kUnknown, static_cast<int64_t>(whole / known));
  }
  return sizes;
}

// `spec` with `sizes` in place of `count` axes from `first`.
Spec Spliced(Spec spec, int64_t first, int64_t count, const Shape& sizes) {
  const auto place =
      spec.shape.erase(spec.shape.begin() + first, spec.shape.begin() + first + count);
  spec.shape.insert(place, sizes.begin(), sizes.end());
  return spec;
}

Layer MakeIdentity(Fields&, const Site& site) {
  return {.output = site.input,
          .forward = [](const Value& x, const LayerCall&) { return x; },
          .padding = Padding::kHandled,
          .keeps_range = true,
          .derivative = [](const at::Tensor& gradient, const at::Tensor&, const at::Tensor&,
                           const LayerCall&) { return gradient; }};
}

Layer MakeFlatten(Fields& args, const Site& site) {
  const Shape& shape = site.input.shape;
  const int64_t first = ReadAxis(args, "start_dim", shape, 1);
  const int64_t last = ReadAxis(args, "end_dim", shape, -1);
  if (last < first) args.Fail("end_dim", "it comes before start_dim. Swap them.");
  const int64_t count = std::max<int64_t>(last - first + 1, 1);
  const int64_t size = JoinedSize(args, at::IntArrayRef(shape).slice(first, count));
  return Rearranged(Spliced(site.input, first, count, {size}),
                    [=](const at::Tensor& x) { return x.flatten(first, last); });
}

Layer MakeUnflatten(Fields& args, const Site& site) {
  constexpr std::string_view kKey = "unflattened_size";
  const int64_t axis = ReadInnerAxis(args, "dim", site.input.shape);
  args.Required(kKey, "[2, 4]");
  const Shape sizes = args.Ints(kKey, {-1, kMaxElements});
  if (sizes.empty()) args.Fail(kKey, "the list is empty.");
  return Rearranged(
      Spliced(site.input, axis, 1, SplitSizes(args, kKey, sizes, site.input.shape[axis])),
      [=](const at::Tensor& x) { return x.unflatten(axis, sizes); });
}

// The first size stands for the batch, whatever number it is.
Layer MakeReshape(Fields& args, const Site& site) {
  args.Required("shape", "[-1, 2, 4]");
  Shape sizes = args.Ints("shape", {-1, kMaxElements});
  if (sizes.empty()) args.Fail("shape", "the list is empty.");
  if (!sizes.empty()) sizes.erase(sizes.begin());
  const at::IntArrayRef input = site.input.shape;
  const int64_t axis = AxisOf(kBatch, input).value();
  JoinedSize(args, input.slice(0, axis + 1));
  Shape output = SplitSizes(args, "shape", sizes, JoinedSize(args, input.slice(axis + 1)));
  output.insert(output.begin(), kBatch);
  return Rearranged({output, site.input.dtype}, [=](const at::Tensor& x) {
    Shape shape = sizes;
    shape.insert(shape.begin(), x.size(axis));
    return x.reshape(shape);
  });
}

Layer MakeSqueeze(Fields& args, const Site& site) {
  const Shape& shape = site.input.shape;
  std::optional<int64_t> only;
  if (args.Has("dim")) only = ReadAxis(args, "dim", shape);
  Spec output = {.dtype = site.input.dtype};
  Shape dropped;
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] == 1 && only.value_or(axis) == axis) {
      dropped.push_back(axis);
    } else {
      output.shape.push_back(shape[axis]);
    }
  }
  return Rearranged(output, [=](const at::Tensor& x) { return x.squeeze(dropped); });
}

Layer MakeUnsqueeze(Fields& args, const Site& site) {
  const int64_t places = site.input.rank() + 1;
  const int64_t axis = (args.Int("dim", {-places, places - 1}) + places) % places;
  return Rearranged(Spliced(site.input, axis, 0, {1}),
                    [=](const at::Tensor& x) { return x.unsqueeze(axis); });
}

Layer MakeTranspose(Fields& args, const Site& site) {
  Spec output = site.input;
  const int64_t first = ReadAxis(args, "dim0", output.shape);
  const int64_t second = ReadAxis(args, "dim1", output.shape);
  std::swap(output.shape[first], output.shape[second]);
  return Rearranged(output, [=](const at::Tensor& x) { return x.transpose(first, second); });
}

Layer MakeAstype(Fields& args, const Site& site) {
  std::string name = args.Text("cast_type");
  if (name == "float" || name == "int") name += "32";
  const absl::StatusOr<c10::ScalarType> found = DtypeFromName(name);
  if (!found.ok()) args.Fail("cast_type", found.status().message());
  const c10::ScalarType dtype = found.value_or(at::kFloat);
  if (c10::isFloat8Type(dtype)) args.Fail("cast_type", "float8 is for storage. Use float16.");
  return Rearranged({site.input.shape, dtype}, [=](const at::Tensor& x) { return x.to(dtype); });
}

}  // namespace

std::vector<LayerKind> ReshapingKinds() {
  constexpr Takes kTakesTensor = {.form = Takes::Form::kTensor};
  return {
      {"Identity", MakeIdentity, kTakesAnything}, {"Flatten", MakeFlatten, kTakesTensor},
      {"Unflatten", MakeUnflatten, kTakesTensor}, {"Reshape", MakeReshape, kTakesTensor},
      {"Squeeze", MakeSqueeze, kTakesTensor},     {"Unsqueeze", MakeUnsqueeze, kTakesTensor},
      {"Transpose", MakeTranspose, kTakesTensor}, {"Astype", MakeAstype, kTakesTensor},
  };
}

}  // namespace cleave
