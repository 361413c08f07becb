#include "server/scoring/model_preloader.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "spdlog/spdlog.h"

#include "core/base/status.h"

namespace cleave {
namespace {

// Returns the deployments, of which `seen` have been loaded before.
std::vector<v1::Deployment> PreloadNew(const PartyFolder& party, ModelServer& models,
                                       const std::vector<v1::Deployment>& seen,
                                       const std::stop_token& stop) {
  std::vector<v1::Deployment> deployed =
      Guard([&] { return party.deployments().Current(); }).value_or(seen);
  deployed.resize(std::min(deployed.size(), kMostLoadedModels));
  for (const v1::Deployment& use : deployed) {
    if (stop.stop_requested()) break;
    if (std::ranges::any_of(seen, [&](const auto& own) { return SameUse(own, use); })) continue;
    const absl::Status loaded = Guard([&] { return models.Preload(use, stop); });
    if (!loaded.ok() && !stop.stop_requested())
      spdlog::warn("{} cannot score yet: {}", use.alias(), loaded.message());
  }
  return deployed;
}

}  // namespace

std::jthread PreloadModels(const PartyFolder& party, ModelServer& models, WarmUp& warm_up) {
  if (!warm_up.needed()) return {};
  return std::jthread([&party, &models, first = std::optional(warm_up.Loading())](
                          const std::stop_token& stop) mutable {
    std::vector<v1::Deployment> seen = PreloadNew(party, models, {}, stop);
    first.reset();
    while (SystemClock().Sleep(absl::Milliseconds(200), stop))
      seen = PreloadNew(party, models, seen, stop);
  });
}

}  // namespace cleave
