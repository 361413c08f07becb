#include "server/workers/suitability.h"

#include <algorithm>
#include <string>

#include "absl/strings/match.h"

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/nn/registry.h"

namespace cleave {
namespace {

// One message holds the weights, their average and up to three tensors of the optimizer for each.
constexpr int64_t kMostWeightBytes = 400'000'000;

absl::Status Unsuited(const Layer& layer, const std::string& what) {
  return WithPeerMessage(
      Invalid(layer.place, ": workers cannot train ", what,
              ". Change the model, or remove `workers` from party.yaml."),
      absl::StrCat(layer.place, ": this party does not train ", what, ". Change the model."));
}

absl::Status CheckLayerSuits(const Layer& layer, const LayerFamily& registered) {
  if (layer.kind == "RReLU" || layer.kind.starts_with("FractionalMaxPool") ||
      std::ranges::count(registered.kinds, layer.kind, &LayerKind::name) > 0)
    return Unsuited(layer, layer.kind);
  // Each of these makes one row's result, or a weight, depend on the other rows of its batch.
  for (const char* key : {"max_norm", "scale_grad_by_freq", "track_running_stats"}) {
    const Json value = layer.arguments.contains(key) ? layer.arguments[key] : Json();
    if (!value.is_null() && value != false && !absl::StrContains(layer.kind, "BatchNorm"))
      return Unsuited(layer, absl::StrCat(layer.kind, " with ", key));
  }
  for (const Layer& child : layer.children)
    ABSL_RETURN_IF_ERROR(CheckLayerSuits(child, registered));
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckSuitsWorkers(const Network& bottom) {
  const int64_t most = kMostWeightBytes / (bottom.dtype() == at::kDouble ? 8 : 4);
  if (bottom.root().Parameters() > most)
    return Unsuited(bottom.root(), absl::StrCat("more than ", WithCommas(most), " weights"));
  return CheckLayerSuits(bottom.root(), LayerFamilies().back());
}

}  // namespace cleave
