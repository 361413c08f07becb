#include "core/privacy/accountant.h"

#include <cmath>
#include <numbers>

namespace cleave {
namespace {

// The log-probability that a standard normal is above `x`. For a large `x`, a lower bound.
double LogTail(double x) {
  if (x < 30) return std::log(std::erfc(x / std::numbers::sqrt2) / 2);
  return -x * x / 2 - std::log((x + 1 / x) * std::sqrt(2 * std::numbers::pi));
}

double DeltaOf(double mu, double epsilon) {
  return std::exp(LogTail(epsilon / mu - mu / 2)) -
         std::exp(epsilon + LogTail(epsilon / mu + mu / 2));
}

}  // namespace

double EpsilonOf(double cost, double delta) {
  const double mu = std::sqrt(cost);
  if (cost == 0 || DeltaOf(mu, 0) <= delta) return 0;
  double low = 0;
  double high = cost / 2 + mu * std::sqrt(-2 * std::log(delta));
  for (int i = 0; i < 100; ++i) {
    const double middle = (low + high) / 2;
    (DeltaOf(mu, middle) > delta ? low : high) = middle;
  }
  return high;
}

}  // namespace cleave
