#include "core/tensor/probe.h"

#include <algorithm>

#include "ATen/ops/full.h"
#include "ATen/ops/zeros.h"

namespace cleave {
namespace {

Value ZerosOf(const Spec& spec, int64_t rows, int64_t steps) {
  Value value = {.names = spec.names};
  for (const Spec& item : spec.items) value.items.push_back(ZerosOf(item, rows, steps));
  if (!spec.items.empty()) return value;
  Shape shape = WithSteps(spec, steps).shape;
  std::ranges::replace(shape, kBatch, rows);
  value.tensor = at::zeros(shape, spec.dtype);
  if (AxisOf(kSteps, spec.shape)) value.lengths = at::full({rows}, steps, at::kLong);
  return value;
}

}  // namespace

std::array<Value, 2> Probe::Inputs(const Spec& spec) const {
  return {ZerosOf(spec, kRows[0], steps_[0]), ZerosOf(spec, kRows[1], steps_[1])};
}

Shape Probe::ShapeOf(at::IntArrayRef first, at::IntArrayRef second, int64_t other) const {
  Shape shape;
  for (size_t axis = 0; axis < std::min(first.size(), second.size()); ++axis) {
    const std::array sizes = {first[axis], second[axis]};
    shape.push_back(sizes[0] == sizes[1] ? sizes[0] : other);
    if (sizes == kRows) shape.back() = kBatch;
    if (sizes == steps_) shape.back() = kSteps;
  }
  return shape;
}

}  // namespace cleave
