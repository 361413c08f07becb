// The LibTorch functions that a layer calls on the way from its input to its output, found by
// running it on zeros.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "core/nn/model.h"

namespace cleave {

inline constexpr int64_t kLayerInput = -1;

struct TracedCall {
  // The function's name, such as "linear".
  std::string function;
  // The earlier calls that it takes results from, or kLayerInput.
  std::set<int64_t> sources;
  // The layer's variables that it reads, by position.
  std::set<size_t> variables;
  // Its first result.
  Spec output;
};

struct Trace {
  std::vector<TracedCall> calls;
  // The calls that the layer's output comes from.
  std::set<int64_t> results;
};

// `layer` must have no children, and its input no size of kUnknown.
absl::StatusOr<Trace> TraceLayer(const Layer& layer, Mode mode);

}  // namespace cleave
