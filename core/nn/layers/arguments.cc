#include "core/nn/layers/arguments.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

#include "core/nn/initializers.h"

namespace cleave {

void AddForEachDims(std::string_view stem, const LayerFactory& make, const Takes (&takes)[4],
                    std::vector<LayerKind>& kinds) {
  for (const int64_t dims : {1, 2, 3}) {
    kinds.push_back({absl::StrCat(stem, dims, "d"), make, takes[dims], dims});
  }
}

int64_t InferredSize(Fields& args, std::string_view key, int64_t actual) {
  if (actual == kBatch || actual == kSteps) {
    args.Fail("", absl::StrCat(key, " would be the number of ", actual == kBatch ? "rows" : "steps",
                               ", which is not fixed. Move the axes first, with Transpose or "
                               "Unsqueeze."));
    actual = kUnknown;
  }
  // FATE writes 0 for the sizes that a Lazy layer infers.
  const int64_t size = args.Int(key, kSizeOrZero, actual);
  if (size == 0) return args.Settle(key, actual);
  if (actual != kUnknown && size != actual) {
    args.Fail("", absl::StrCat(args.Text("layer", "it"), " has ", key, " ", size,
                               ", but what comes before it gives ", actual, ". Leave ", key,
                               " out to have it inferred."));
  }
  return size;
}

Shape ReadSizes(Fields& args, std::string_view key, int64_t count, Range<int64_t> range,
                std::optional<int64_t> fallback) {
  Shape sizes =
      args.Optional(key).is_array() ? args.Ints(key, range) : Shape{args.Int(key, range, fallback)};
  if (sizes.size() != 1 && std::ssize(sizes) != count) {
    args.Fail(key, absl::StrCat("expected one number or a list of ", count,
                                ", but found a list of ", sizes.size(), "."));
  }
  sizes.resize(count, sizes.empty() ? 1 : int64_t{sizes[0]});
  return sizes;
}

int64_t ReadAxis(Fields& args, std::string_view key, const Shape& shape,
                 std::optional<int64_t> fallback) {
  const int64_t rank = std::ssize(shape);
  const int64_t axis = args.Int(key, {}, fallback);
  if (axis >= -rank && axis < rank) return (axis + rank) % rank;
  args.Fail(key, absl::StrCat(ShapeText(shape), " has no axis ", axis, ". Use one from ", -rank,
                              " to ", rank - 1, "."));
  return 0;
}

int64_t ReadInnerAxis(Fields& args, std::string_view key, const Shape& shape,
                      std::optional<int64_t> fallback) {
  const int64_t axis = ReadAxis(args, key, shape, fallback);
  if (shape[axis] == kBatch) {
    args.Fail(key, absl::StrCat("this is the batch axis of ", ShapeText(shape),
                                ", so rows would depend on each other. Use another."));
  }
  return axis;
}

int64_t ReadBatchAxis(Fields& args, const Shape& shape) {
  const bool first = shape[0] == kBatch;
  if (args.Bool("batch_first", first) != first) {
    args.Fail("batch_first",
              absl::StrCat("the input is ", ShapeText(shape), ", so it would run along the batch, ",
                           "and rows would depend on each other. Leave batch_first out."));
  }
  return first ? 0 : 1;
}

void CheckDivides(Fields& args, std::string_view key, int64_t divisor, int64_t size,
                  std::string_view what) {
  if (!IsKnown(size) || size % divisor == 0) return;
  args.Fail(key,
            absl::StrCat(divisor, " does not divide the ", size, " ", what, ". Change either."));
}

void Resize(Fields& args, Layer& layer, int64_t axis, int64_t least, int64_t resized) {
  int64_t& size = layer.output.shape[axis];
  if (size == kSteps) layer.min_steps = std::max(layer.min_steps, least);
  if (!IsKnown(size)) return;
  if (size < least) {
    args.Fail("", absl::StrCat("it needs at least ", least, " values along axis ", axis,
                               ", but what comes before it gives ", size,
                               ". Change its sizes or its padding."));
  }
  size = std::max<int64_t>(resized, 1);
}

void AddLinear(std::string_view prefix, int64_t in, int64_t out, bool bias, Layer& layer) {
  const Initializer initialize = WithinFan(static_cast<double>(in));
  layer.variables.push_back({absl::StrCat(prefix, "weight"), {out, in}, initialize});
  if (bias) layer.variables.push_back({absl::StrCat(prefix, "bias"), {out}, initialize});
}

}  // namespace cleave
