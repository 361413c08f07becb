#include "core/nn/registry.h"

#include <algorithm>
#include <utility>

#include "absl/synchronization/mutex.h"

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

  std::optional<LayerKind> Find(std::string_view name) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex) {
    for (const LayerFamily& family : families) {
      const auto found = std::ranges::find(family.kinds, name, &LayerKind::name);
      if (found != family.kinds.end()) return *found;
    }
    return std::nullopt;
  }

  absl::Mutex mutex;
  std::vector<LayerFamily> families ABSL_GUARDED_BY(mutex) = {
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
  KindRegistry& registry = KindRegistry::Get();
  const absl::MutexLock lock(registry.mutex);
  return registry.families;
}

std::optional<LayerKind> FindLayerKind(std::string_view name) {
  KindRegistry& registry = KindRegistry::Get();
  const absl::MutexLock lock(registry.mutex);
  return registry.Find(name);
}

absl::Status RegisterLayer(LayerKind kind) {
  ABSL_RETURN_IF_ERROR(CheckName("layer's name", kind.name));
  KindRegistry& registry = KindRegistry::Get();
  const absl::MutexLock lock(registry.mutex);
  if (registry.Find(kind.name)) {
    return AlreadyExists("There is a layer ", kind.name,
                         " already. Register yours under another name.");
  }
  registry.families.back().kinds.push_back(std::move(kind));
  return absl::OkStatus();
}

}  // namespace cleave
