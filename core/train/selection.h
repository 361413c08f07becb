// Selective backpropagation: a row goes backward with a chance that grows with the rank of its loss
// (Jiang et al., arXiv 1910.00762, and FATE's "relative" selector). Unlike there, a chosen row is
// weighted by one over its chance, so that scores stay calibrated, and rows are not held back to
// fill a batch.
#pragma once

#include <vector>

#include "core/base/key.h"
#include "core/job/exchange.h"

namespace cleave {

// Appends a batch's `losses` to `latest`, the recent losses that they are ranked among. Returns
// each row's weight, which is 0 for a row that is left out of the backward pass.
std::vector<float> SelectRows(const Selector& selector, std::span<const float> losses,
                              const Key& key, std::vector<float>& latest);

}  // namespace cleave
