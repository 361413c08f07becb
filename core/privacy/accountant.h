#pragma once

// Differential-privacy accounting for clipped activations with Gaussian noise. Releases compose
// exactly (Dong, Roth and Su, arXiv 1905.02383): their costs add up, where a cost is the square of
// that paper's μ.

namespace cleave {

// The cost of one release whose noise has a standard deviation of `noise` times the clip. Two
// clipped rows of activations can be twice the clip apart.
inline double ReleaseCost(double noise) { return 4 / (noise * noise); }

// The smallest ε at which releases with a total cost of `cost` are (ε, `delta`)-private.
double EpsilonOf(double cost, double delta);

}  // namespace cleave
