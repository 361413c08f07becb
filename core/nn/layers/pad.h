// Padding of a tensor's last axes, for the padding layers and for convolutions.
#pragma once

#include <string_view>

#include "core/nn/registry.h"

namespace cleave {

// Plans what at::pad does to the layer's output. `amounts` are pairs of before and after, from the
// last axis backwards. `mode` is constant, reflect, replicate or circular.
void PlanPad(Fields& args, Layer& layer, const Shape& amounts, std::string_view mode);

}  // namespace cleave
