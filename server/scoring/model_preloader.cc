#include "server/scoring/model_preloader.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "spdlog/spdlog.h"

#include "core/base/status.h"

namespace cleave {

ModelPreloader::ModelPreloader(const PartyFolder& party, ModelServer& models)
    : party_(party),
      models_(models),
      done_(party.config().replication.listen.empty() && !party.replication().replica()) {
  if (!done_) thread_ = std::jthread([this](const std::stop_token& stop) { Work(stop); });
}

void ModelPreloader::Work(const std::stop_token& stop) {
  std::vector<v1::Deployment> seen;
  do {
    std::vector<v1::Deployment> deployed =
        Guard([&] { return party_.deployments().Current(); }).value_or(seen);
    deployed.resize(std::min(deployed.size(), kMostLoadedModels));
    for (const v1::Deployment& use : deployed) {
      if (std::ranges::any_of(seen, [&](const auto& own) { return SameUse(own, use); })) continue;
      const absl::Status loaded = Guard([&] { return models_.Preload(use, stop); });
      if (!loaded.ok() && !stop.stop_requested())
        spdlog::warn("{} cannot score yet: {}", use.alias(), loaded.message());
    }
    seen = std::move(deployed);
    done_ = true;
  } while (SystemClock().Sleep(absl::Milliseconds(200), stop));
}

}  // namespace cleave
