// The keys of a job's `train` that trade exactness for speed on a link with high latency or low
// bandwidth.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/base/fields.h"

namespace cleave {

// The number format in which activations and gradients are sent (quantisation).
enum class WireKind : uint8_t { kFloat32, kFloat16, kBfloat16, kInt8, kInt4 };

struct WireFormat {
  bool exact() const { return kind == WireKind::kFloat32; }

  std::string_view name;
  WireKind kind;
};

inline constexpr WireFormat kWireFormats[] = {
    {"float32", WireKind::kFloat32},   {"float16", WireKind::kFloat16},
    {"bfloat16", WireKind::kBfloat16}, {"int8", WireKind::kInt8},
    {"int4", WireKind::kInt4},
};
inline constexpr WireFormat kExactWire = kWireFormats[0];

// The bytes that a batch of `rows` by `width` values takes in this format.
size_t WireBytes(WireKind kind, size_t rows, size_t width);

// The pipelining and quantisation settings, which every party knows.
struct ExchangeSettings {
  static constexpr int64_t kAuto = 0;
  static constexpr int64_t kDeepest = 256;

  static ExchangeSettings Read(Fields& train);
  // Adds the settings that differ from their defaults to `train`, in the form that Read takes.
  void Write(Json& train) const;

  // Batches in flight, or kAuto.
  int64_t pipeline = 1;
  // Multiplies the partners' learning rates. By default, it follows the pipeline's depth.
  std::optional<double> partner_lr_scale;
  WireFormat wire = kExactWire;
};

// Selective backpropagation, under FATE's names. Only the leader knows it.
struct Selector {
  // Returns nullopt unless `train` has a selector_param with a method.
  static std::optional<Selector> Read(Fields& train);

  // How many of the latest rows' losses a row is ranked among.
  int64_t selective_size;
  // A row is backpropagated with probability rank^(1 / beta), or `min_prob` if that is higher.
  double beta;
  double min_prob;
};

}  // namespace cleave
