// Layers that contain other layers.
#pragma once

#include <span>

#include "core/nn/forms.h"
#include "core/nn/registry.h"

namespace cleave {

// A layer that runs `entries` one after another.
absl::StatusOr<Layer> PlanChain(std::span<const NetworkEntry> entries, Site site);

}  // namespace cleave
