#include "core/nn/registry.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/nn/layers/families.h"

namespace cleave {
namespace {

struct KindRegistry {
  static KindRegistry& Get() {
    static KindRegistry registry;
    return registry;
  }

  std::optional<LayerKind> Find(std::string_view name) const {
    for (const LayerFamily& family : families) {
      const auto found = std::ranges::find(family.kinds, name, &LayerKind::name);
      if (found != family.kinds.end()) return *found;
    }
    return std::nullopt;
  }

  std::mutex mutex;
  std::vector<LayerFamily> families = {
      {"Linear", LinearKinds()},
      {"Activations", ActivationKinds()},
      {"Dropout", DropoutKinds()},
      {"Convolutions", ConvolutionKinds()},
      {"Pools", PoolKinds()},
      {"Padding", PadKinds()},
      {"Normalization", NormalizationKinds()},
      {"Embeddings", EmbeddingKinds()},
      {"Recurrent", RecurrentKinds()},
      {"Attention", AttentionKinds()},
      {"Shapes", ReshapingKinds()},
      {"Picking and reducing", PickingKinds()},
      {"Networks", ContainerKinds()},
      {"Registered by this program", {}},
  };
};

}  // namespace

std::vector<LayerFamily> LayerFamilies() {
  const std::scoped_lock lock(KindRegistry::Get().mutex);
  return KindRegistry::Get().families;
}

std::optional<LayerKind> FindLayerKind(std::string_view name) {
  const std::scoped_lock lock(KindRegistry::Get().mutex);
  return KindRegistry::Get().Find(name);
}

absl::Status RegisterLayer(LayerKind kind) {
  ABSL_RETURN_IF_ERROR(CheckName("layer's name", kind.name));
  KindRegistry& registry = KindRegistry::Get();
  const std::scoped_lock lock(registry.mutex);
  if (registry.Find(kind.name)) {
    return Error(absl::StatusCode::kAlreadyExists, "There is a layer ", kind.name,
                 " already. Register yours under another name.");
  }
  registry.families.back().kinds.push_back(std::move(kind));
  return absl::OkStatus();
}

}  // namespace cleave
