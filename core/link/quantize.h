// The bytes of a batch's values in each format of `train.wire`. docs/formats.md has the layouts.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "core/base/key.h"
#include "core/job/exchange.h"

namespace cleave {

// `values` are rows of `width`. With a key, the integer formats round up or down at random, so that
// a value is right on average, and without one to the nearest. If a value is not finite, one of
// those that Dequantize gives is not.
std::string Quantize(WireKind kind, std::span<const float> values, size_t width, const Key* key);

// `bytes` are as many as WireBytes says, and may hold anything.
void Dequantize(WireKind kind, std::string_view bytes, size_t width, std::span<float> values);

}  // namespace cleave
