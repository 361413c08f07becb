// Selective backpropagation: a row goes backward with a chance that grows with the rank of its loss
// (Jiang et al., arXiv 1910.00762, and FATE's "relative" selector). Unlike there, a chosen row is
// weighted by one over its chance, so that scores stay calibrated, and rows are not held back to
// fill a batch.
#pragma once

#include <vector>

#include "core/base/key.h"
#include "core/job/exchange.h"

namespace cleave {

// Adds a batch's `losses` to the `latest`, and gives the weight of each of its rows: 0 for those
// that do not go backward.
std::vector<float> SelectRows(const Selector& selector, std::span<const float> losses,
                              const Key& key, std::vector<float>& latest);

}  // namespace cleave
