// Encodes and decodes a batch's values in each format of `train.wire`. docs/internals/formats.md
// has the layouts.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "core/base/key.h"
#include "core/job/exchange.h"

namespace cleave {

// `values` are rows of `width`. With a key, the integer formats round up or down at random, so that
// a value is right on average. Without one, they round to the nearest. If any value is not finite,
// Dequantize gives at least one that is not finite.
std::string Quantize(WireKind kind, std::span<const float> values, size_t width, const Key* key);

// `bytes` must have the size that WireBytes gives. Their contents may be anything.
void Dequantize(WireKind kind, std::string_view bytes, size_t width, std::span<float> values);

}  // namespace cleave
