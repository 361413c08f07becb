// The tables of built-in layers. A layer is one factory and one row, in the file of its family.
#pragma once

#include <vector>

#include "core/nn/registry.h"

namespace cleave {

std::vector<LayerKind> ActivationKinds();
std::vector<LayerKind> AttentionKinds();
std::vector<LayerKind> ContainerKinds();
std::vector<LayerKind> ConvolutionKinds();
std::vector<LayerKind> DropoutKinds();
std::vector<LayerKind> EmbeddingKinds();
std::vector<LayerKind> LinearKinds();
std::vector<LayerKind> NormalizationKinds();
std::vector<LayerKind> PadKinds();
std::vector<LayerKind> PickingKinds();
std::vector<LayerKind> PoolKinds();
std::vector<LayerKind> RecurrentKinds();
std::vector<LayerKind> ReshapingKinds();

}  // namespace cleave
