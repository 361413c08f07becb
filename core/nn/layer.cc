#include "core/nn/layer.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "ATen/ops/cat.h"
#include "ATen/ops/constant_pad_nd.h"

#include "core/base/status.h"

namespace cleave {
namespace {

at::Tensor PadSteps(const at::Tensor& x, int64_t axis, int64_t steps) {
  Shape padding(2 * (x.dim() - axis), 0);
  padding.back() = steps - x.size(axis);
  return at::constant_pad_nd(x, padding);
}

absl::StatusOr<Value> RunByLength(const Value& x, const LayerCall& call) {
  const Layer& layer = call.layer;
  std::map<int64_t, Shape> rows_by_length;
  const at::Tensor lengths = x.lengths.contiguous();
  for (int64_t row = 0; row < lengths.numel(); ++row) {
    rows_by_length[lengths.data_ptr<int64_t>()[row]].push_back(row);
  }
  if (rows_by_length.begin()->first < layer.min_steps) {
    return Invalid(layer.kind, " needs sequences of at least ", layer.min_steps, " steps, and one ",
                   "is shorter. Give it padding or a smaller window, or leave such rows out.");
  }
  Shape order;
  Shape counts;
  for (const auto& [length, rows] : rows_by_length) {
    order.insert(order.end(), rows.begin(), rows.end());
    counts.push_back(std::ssize(rows));
  }
  const at::Tensor sorted = IndexTensor(order);
  const int64_t batch_axis = AxisOf(kBatch, layer.input.shape).value();
  std::vector<at::Tensor> groups = x.tensor.index_select(batch_axis, sorted.to(x.tensor.device()))
                                       .split_with_sizes(counts, batch_axis);

  auto group = groups.begin();
  for (const auto& [length, rows] : rows_by_length) {
    std::optional<Key> key;
    if (call.training()) key = call.key->Fold(length);
    const Value bare = {group->narrow(AxisOf(kSteps, layer.input.shape).value(), 0, length)};
    ABSL_ASSIGN_OR_RETURN(const Value y,
                          layer.forward(bare, {layer, call.variables, key ? &*key : nullptr}));
    *group++ = y.tensor;
  }

  const at::Tensor unsorted = sorted.argsort();
  Value y;
  if (const std::optional<int64_t> axis = AxisOf(kSteps, layer.output.shape)) {
    Shape steps;
    for (const at::Tensor& part : groups) steps.push_back(part.size(*axis));
    for (at::Tensor& part : groups) part = PadSteps(part, *axis, std::ranges::max(steps));
    y.lengths = IndexTensor(steps).repeat_interleave(IndexTensor(counts)).index_select(0, unsorted);
  }
  const int64_t axis = AxisOf(kBatch, layer.output.shape).value();
  y.tensor = at::cat(groups, axis).index_select(axis, unsorted.to(x.tensor.device()));
  return y;
}

}  // namespace

at::Tensor LayerCall::operator[](std::string_view name) const {
  const auto found = std::ranges::find(layer.variables, name, &VariableSpec::name);
  return found == layer.variables.end() ? at::Tensor() : variables[found - layer.variables.begin()];
}

LayerFunction OnTensor(TensorFunction function) {
  return [function = std::move(function)](const Value& x,
                                          const LayerCall& call) -> absl::StatusOr<Value> {
    ABSL_ASSIGN_OR_RETURN(at::Tensor y, function(x.tensor, call));
    return Value{std::move(y), AxisOf(kSteps, call.layer.output.shape) ? x.lengths : at::Tensor()};
  };
}

absl::StatusOr<Value> Layer::Run(Value x, std::span<const at::Tensor> values,
                                 const Key* key) const {
  if (casts) x.tensor = x.tensor.to(dtype);
  const LayerCall call = {*this, values, key};
  const bool by_length = x.lengths.defined() && padding == Padding::kRemoved;
  absl::StatusOr<Value> y = by_length ? RunByLength(x, call) : forward(x, call);
  if (y.ok()) return y;
  // A child's error message already gives the child's location.
  return Shareable(children.empty() ? At(place, y.status()) : y.status());
}

int64_t Layer::Parameters() const {
  int64_t count = 0;
  for (const VariableSpec& variable : variables) {
    if (variable.role == VariableSpec::Role::kBuffer) continue;
    if (!std::ranges::all_of(variable.shape, IsKnown)) return kUnknown;
    count += static_cast<int64_t>(KnownElements(variable.shape));
  }
  return determined() ? count : kUnknown;
}

}  // namespace cleave
