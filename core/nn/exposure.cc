#include "core/nn/exposure.h"

#include <algorithm>
#include <vector>

#include "absl/strings/match.h"

#include "core/base/text.h"

namespace cleave {
namespace {

bool IsMatrix(const VariableSpec& variable) {
  return variable.shape.size() >= 2 && absl::StrContains(variable.name, "weight");
}

bool IsFixedMatrix(const VariableSpec& variable) { return IsMatrix(variable) && variable.fixed; }

// If an exposed path leads through `layer`, adds its layers to `path` and returns true.
bool FindExposedPath(const Layer& layer, std::vector<std::string>& path) {
  if (!layer.join.empty()) {
    path.push_back(layer.kind);
    const size_t length = path.size();
    return std::ranges::any_of(layer.children, [&](const Layer& branch) {
      path.resize(length);
      return FindExposedPath(branch, path);
    });
  }
  if (layer.kind == kChainKind) {
    return std::ranges::all_of(layer.children,
                               [&](const Layer& child) { return FindExposedPath(child, path); });
  }
  const bool fixed = std::ranges::any_of(layer.variables, IsFixedMatrix);
  path.push_back(fixed ? layer.kind + " with a fixed initializer" : layer.kind);
  return fixed || layer.passes_input || std::ranges::none_of(layer.variables, IsMatrix);
}

}  // namespace

std::optional<std::string> ExposedPath(const Network& network) {
  std::vector<std::string> path;
  if (!FindExposedPath(network.root(), path)) return std::nullopt;
  return path.empty() ? "no layers" : Listed(path);
}

}  // namespace cleave
