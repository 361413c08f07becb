#include "core/train/selection.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace cleave {

std::vector<float> SelectRows(const Selector& selector, std::span<const float> losses,
                              const Key& key, std::vector<float>& latest) {
  // Bounds the noise that one unlikely row adds.
  constexpr double kHeaviest = 20;
  latest.insert(latest.end(), losses.begin(), losses.end());
  const int64_t kept = std::max(selector.selective_size, std::ssize(losses));
  latest.erase(latest.begin(), latest.end() - std::min(kept, std::ssize(latest)));

  std::vector<float> sorted(losses.begin(), losses.end());
  std::ranges::sort(sorted);
  const auto place = [&](float loss) {
    return std::ranges::lower_bound(sorted, loss) - sorted.begin();
  };
  // For each loss in `sorted`, how many of `latest` are no higher.
  std::vector<double> no_higher(sorted.size() + 1);
  for (const float loss : latest) ++no_higher[place(loss)];
  std::partial_sum(no_higher.begin(), no_higher.end(), no_higher.begin());

  std::vector<uint32_t> draws(losses.size());
  key.Fill(std::as_writable_bytes(std::span(draws)));
  std::vector<float> weights(losses.size());
  for (size_t i = 0; i < losses.size(); ++i) {
    const double rank = no_higher[place(losses[i])] / no_higher.back();
    const double chance = std::max(std::pow(rank, 1 / selector.beta), selector.min_prob);
    if (draws[i] < chance * 0x1p32)
      weights[i] = static_cast<float>(std::min(1 / chance, kHeaviest));
  }
  return weights;
}

}  // namespace cleave
