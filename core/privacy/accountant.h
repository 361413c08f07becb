#pragma once

// Differential privacy of clipped cuts with Gaussian noise. Releases compose exactly (Dong, Roth
// and Su, arXiv 1905.02383): their costs, which are the squares of that paper's μ, add up.

namespace cleave {

// Of one release with a deviation of `noise` times the clip. Two cuts can be twice the clip apart.
inline double ReleaseCost(double noise) { return 4 / (noise * noise); }

// The least ε at which releases of that cost in all are (ε, `delta`)-private.
double EpsilonOf(double cost, double delta);

}  // namespace cleave
