// Reads the arguments that many layers share. Each function records invalid arguments in `args`.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>
#include <vector>

#include "core/base/limits.h"
#include "core/nn/registry.h"

namespace cleave {

inline constexpr Range<int64_t> kAnySize = {1, kMaxElements};
inline constexpr Range<int64_t> kSizeOrZero = {0, kMaxElements};
inline constexpr Range<double> kAboveZero = {.min = std::numeric_limits<float>::min()};

// Inputs with a channel axis and up to 3 spatial axes, indexed by the number of spatial axes.
inline constexpr Takes kTakesChannels[] = {
    {"[N, C]", 2, 2, true},
    {"[N, C, L]", 3, 3, true},
    {"[N, C, H, W]", 4, 4, true},
    {"[N, C, D, H, W]", 5, 5, true},
};

// The same, for layers that treat every channel alike, so that the channel axis is optional.
inline constexpr Takes kTakesPlanes[] = {
    {},
    {"[N, C, L] or [N, L]", 2, 3, true},
    {"[N, C, H, W] or [N, H, W]", 3, 4, true},
    {"[N, C, D, H, W] or [N, D, H, W]", 4, 5, true},
};

inline constexpr Takes kTakesSequences = {"[N, T, F]", 3, 3};

// Adds the layer kinds `stem`1d, `stem`2d and `stem`3d to `kinds`.
void AddForEachDims(std::string_view stem, const LayerFactory& make, const Takes (&takes)[4],
                    std::vector<LayerKind>& kinds);

// Reads `key`, a size that must equal `actual`, and which is inferred when left out.
int64_t InferredSize(Fields& args, std::string_view key, int64_t actual);

// Reads `count` sizes, or a single size to use for all. Without a fallback, `key` is required.
Shape ReadSizes(Fields& args, std::string_view key, int64_t count, Range<int64_t> range,
                std::optional<int64_t> fallback = {});

// Reads an axis of `shape`, which may count from the end, and returns it counted from the start.
int64_t ReadAxis(Fields& args, std::string_view key, const Shape& shape,
                 std::optional<int64_t> fallback = {});

// The same, for a layer that works along the axis, which therefore cannot be the batch.
int64_t ReadInnerAxis(Fields& args, std::string_view key, const Shape& shape,
                      std::optional<int64_t> fallback = {});

// How a layer that works along one axis of this size deals with padding.
inline Padding PaddingAlong(int64_t size) {
  return size == kSteps ? Padding::kRemoved : Padding::kHandled;
}

// Reads `batch_first` for a [N, T, F] or [T, N, F] `shape`, and returns the batch's axis.
int64_t ReadBatchAxis(Fields& args, const Shape& shape);

// Records an error in `args` if `size` is known and `divisor` does not divide it.
void CheckDivides(Fields& args, std::string_view key, int64_t divisor, int64_t size,
                  std::string_view what);

// Sets `axis` of the layer's output to the size `resized`, unless its size is unknown. An input
// shorter than `least` along that axis is an error: at once or, for sequences, at run time.
void Resize(Fields& args, Layer& layer, int64_t axis, int64_t least, int64_t resized);

// `size` times `factor`, or kUnknown.
inline int64_t Times(int64_t size, int64_t factor) {
  return IsKnown(size) ? size * factor : kUnknown;
}

// Adds the variables of a linear map, `prefix`weight and perhaps `prefix`bias.
void AddLinear(std::string_view prefix, int64_t in, int64_t out, bool bias, Layer& layer);

}  // namespace cleave
