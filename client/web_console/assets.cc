#include "client/web_console/assets.h"

namespace cleave {
namespace {

constexpr struct {
  std::string_view path;
  std::string_view text;
} kAssets[] = {
#include "assets.inc"
};

}  // namespace

std::optional<std::string_view> FindAsset(std::string_view path) {
  for (const auto& asset : kAssets) {
    if (asset.path == path) return asset.text;
  }
  return std::nullopt;
}

}  // namespace cleave
