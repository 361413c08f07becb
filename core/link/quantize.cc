#include "core/link/quantize.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <vector>

#include "c10/util/BFloat16.h"
#include "c10/util/Half.h"

#include "core/tensor/kernels.h"

namespace cleave {
namespace {

template <typename T>
void Put(T value, char*& out) {
  std::memcpy(out, &value, sizeof value);
  out += sizeof value;
}

template <typename T>
T Take(const char*& in) {
  T value;
  std::memcpy(&value, in, sizeof value);
  in += sizeof value;
  return value;
}

// A power of two that brings the largest value near the top of float16's range. Otherwise small
// gradients would underflow, and large activations would overflow.
float HalfScale(std::span<const float> values) {
  float largest = 0;
  for (const float value : values) largest = std::max(largest, std::abs(value));
  int exponent = 0;
  std::frexp(largest, &exponent);
  return std::ldexp(1.0F, std::max(exponent - 15, -120));
}

// The nearest bfloat16 on one side of `value`.
c10::BFloat16 RoundedOutward(float value, bool up) {
  const auto bits = std::bit_cast<uint32_t>(value);
  const bool away = (bits & 0xFFFF) != 0 && up == (value > 0);
  return {static_cast<uint16_t>((bits >> 16) + (away ? 1 : 0)), c10::BFloat16::from_bits()};
}

// Integers that sort as the floats do. Compilers vectorize their minimum, and not that of floats.
int32_t Flipped(int32_t bits) { return bits ^ ((bits >> 31) & 0x7FFFFFFF); }

// Writes the row's lowest value and its step, and turns `levels` from random bytes into levels.
CLEAVE_VECTORIZED void QuantizeRow(std::span<const float> row, float top, uint8_t* levels,
                                   char*& out) {
  int32_t lowest = INT32_MAX;
  int32_t highest = INT32_MIN;
  for (const float value : row) {
    const int32_t ordered = Flipped(std::bit_cast<int32_t>(value));
    lowest = std::min(lowest, ordered);
    highest = std::max(highest, ordered);
  }
  const c10::BFloat16 low = RoundedOutward(std::bit_cast<float>(Flipped(lowest)), false);
  const float start = low;
  const float range = std::bit_cast<float>(Flipped(highest)) - start;
  const c10::BFloat16 step = RoundedOutward(range / top, true);
  Put(low, out);
  Put(step, out);
  const float inverse = std::isnormal(static_cast<float>(step)) ? 1 / static_cast<float>(step) : 0;
  for (size_t i = 0; i < row.size(); ++i) {
    const float level = (row[i] - start) * inverse + (static_cast<float>(levels[i]) + 0.5F) / 256;
    levels[i] = static_cast<uint8_t>(static_cast<int32_t>(level < top ? level : top));
  }
}

void EncodeLevels(bool nibbles, std::span<const float> values, size_t width, const Key* key,
                  char* out) {
  std::vector<uint8_t> all(values.size(), 127);
  if (key) key->Fill(std::as_writable_bytes(std::span(all)));
  for (size_t start = 0; start < values.size(); start += width) {
    uint8_t* const levels = &all[start];
    QuantizeRow(values.subspan(start, width), nibbles ? 15 : 255, levels, out);
    const size_t pairs = nibbles ? width / 2 : 0;
    const size_t bytes = width - pairs;
    for (size_t i = 0; i < pairs; ++i) levels[i] |= levels[bytes + i] << 4;
    out = std::copy_n(levels, bytes, out);
  }
}

CLEAVE_VECTORIZED void DecodeLevels(bool nibbles, const char* in, size_t width,
                                    std::span<float> values) {
  const size_t pairs = nibbles ? width / 2 : 0;
  const size_t bytes = width - pairs;
  const int mask = nibbles ? 15 : 255;
  for (size_t start = 0; start < values.size(); start += width, in += bytes) {
    const float low = Take<c10::BFloat16>(in);
    const float step = Take<c10::BFloat16>(in);
    float* const row = &values[start];
    for (size_t i = 0; i < bytes; ++i) row[i] = low + step * static_cast<float>(in[i] & mask);
    for (size_t i = 0; i < pairs; ++i) {
      row[bytes + i] = low + step * static_cast<float>((in[i] >> 4) & 15);
    }
  }
}

}  // namespace

std::string Quantize(WireKind kind, std::span<const float> values, size_t width, const Key* key) {
  if (kind == WireKind::kFloat32) {
    return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
  }
  // These bytes are a NaN in every format.
  std::string bytes(WireBytes(kind, values.size() / width, width), '\xFF');
  if (!kernels::AllFinite(values)) return bytes;
  char* out = bytes.data();
  if (kind == WireKind::kFloat16) {
    const float scale = HalfScale(values);
    Put(scale, out);
    for (const float value : values) Put(c10::Half(value / scale), out);
  } else if (kind == WireKind::kBfloat16) {
    for (const float value : values) Put(c10::BFloat16(value), out);
  } else {
    EncodeLevels(kind == WireKind::kInt4, values, width, key, out);
  }
  return bytes;
}

void Dequantize(WireKind kind, std::string_view bytes, size_t width, std::span<float> values) {
  const char* in = bytes.data();
  if (kind == WireKind::kFloat32) {
    std::ranges::copy(bytes, reinterpret_cast<char*>(values.data()));
  } else if (kind == WireKind::kFloat16) {
    const auto scale = Take<float>(in);
    for (float& value : values) value = scale * static_cast<float>(Take<c10::Half>(in));
  } else if (kind == WireKind::kBfloat16) {
    for (float& value : values) value = Take<c10::BFloat16>(in);
  } else {
    DecodeLevels(kind == WireKind::kInt4, in, width, values);
  }
}

}  // namespace cleave
