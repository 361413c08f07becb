#include <string>
#include <utility>

#include "ATen/ops/_pack_padded_sequence.h"
#include "ATen/ops/_pad_packed_sequence.h"
#include "ATen/ops/cat.h"
#include "ATen/ops/full.h"
#include "ATen/ops/gru.h"
#include "ATen/ops/lstm.h"
#include "ATen/ops/rnn_relu.h"
#include "ATen/ops/rnn_tanh.h"
#include "c10/core/GradMode.h"

#include "core/base/status.h"
#include "core/nn/batch_share.h"
#include "core/nn/initializers.h"
#include "core/nn/layers/arguments.h"
#include "core/nn/layers/families.h"

namespace cleave {
namespace {

// Each value is the cell's number of gates.
enum class Cell : uint8_t { kPlain = 1, kGru = 3, kLstm = 4 };

struct Recurrence {
  Recurrence(Fields& args, const Site& site, Cell cell)
      : cell(cell),
        in(InferredSize(args, "input_size", site.input.shape.back())),
        hidden(args.Int("hidden_size", kAnySize)),
        bias(args.Bool("bias", true)),
        relu(cell == Cell::kPlain && args.Word("nonlinearity", {"tanh", "relu"}) == "relu") {}

  int64_t out() const { return projection > 0 ? projection : hidden; }

  // Those of one level of the stack, in one direction.
  void AddVariables(const std::string& suffix, int64_t inputs, Layer& layer) const {
    const int64_t gates = static_cast<int64_t>(cell) * hidden;
    const auto add = [&](const char* name, Shape shape) {
      layer.variables.push_back(
          {name + suffix, std::move(shape), WithinFan(static_cast<double>(hidden))});
    };
    add("weight_ih", {gates, inputs});
    add("weight_hh", {gates, out()});
    if (bias) add("bias_ih", {gates});
    if (bias) add("bias_hh", {gates});
    if (projection > 0) add("weight_hr", {projection, hidden});
  }

  // One level of the stack over packed steps, from a zero state. Returns its output, its last
  // hidden state and, for an LSTM, its last cell state.
  std::vector<at::Tensor> Run(const at::Tensor& steps, const at::Tensor& rows_by_step,
                              std::span<const at::Tensor> variables) const {
    // A state that is carried over many steps needs the weights' own precision.
    const c10::impl::ExcludeDispatchKeyGuard no_autocast(c10::autocast_dispatch_keyset);
    const at::Tensor x = steps.to(variables[0].scalar_type());
    const at::TensorList weights(variables.data(), variables.size());
    const auto zeros = [&](int64_t width) {
      return x.new_zeros({directions, rows_by_step[0].item<int64_t>(), width});
    };
    const bool records = c10::GradMode::is_enabled();
    if (cell == Cell::kLstm) {
      const auto [y, h, c] = at::lstm(x, rows_by_step, {zeros(out()), zeros(hidden)}, weights, bias,
                                      1, 0, records, directions == 2);
      return {y, h, c};
    }
    using Function =
        std::tuple<at::Tensor, at::Tensor>(const at::Tensor&, const at::Tensor&, const at::Tensor&,
                                           at::TensorList, bool, int64_t, double, bool, bool);
    Function* function = at::gru;
    if (cell == Cell::kPlain) function = at::rnn_tanh;
    if (relu) function = at::rnn_relu;
    const auto [y, h] =
        function(x, rows_by_step, zeros(hidden), weights, bias, 1, 0, records, directions == 2);
    return {y, h};
  }

  Cell cell;
  int64_t in;
  int64_t hidden;
  bool bias;
  bool relu;
  int64_t levels = 1;
  int64_t directions = 1;
  int64_t projection = 0;
  double dropout = 0;
  int64_t batch_axis = 0;
};

// The levels run one by one, because LibTorch's dropout between them uses the global generator.
absl::StatusOr<Value> RunStack(const Recurrence& net, const Value& x, const LayerCall& call) {
  const int64_t axis = net.batch_axis;
  const at::Tensor lengths =
      x.lengths.defined() ? x.lengths
                          : at::full({x.tensor.size(axis)}, x.tensor.size(1 - axis), at::kLong);
  const auto [sorted_lengths, order] = lengths.sort(/*stable=*/true, 0, /*descending=*/true);
  const at::Tensor unsorted = order.argsort().to(x.tensor.device());
  auto [steps, rows_by_step] = at::_pack_padded_sequence(
      x.tensor.index_select(axis, order.to(x.tensor.device())), sorted_lengths, axis == 0);

  std::vector<std::vector<at::Tensor>> states(net.cell == Cell::kLstm ? 2 : 1);
  const size_t count = call.variables.size() / net.levels;
  for (int64_t level = 0; level < net.levels; ++level) {
    if (level > 0 && call.training()) {
      ABSL_ASSIGN_OR_RETURN(
          steps, PackedDropout(call.key->Fold(level), steps, lengths, order, net.dropout));
    }
    const std::vector<at::Tensor> results =
        net.Run(steps, rows_by_step, call.variables.subspan(level * count, count));
    steps = results[0];
    for (size_t i = 0; i < states.size(); ++i) states[i].push_back(results[i + 1]);
  }

  const at::Tensor padded = std::get<0>(
      at::_pad_packed_sequence(steps, rows_by_step, axis == 0, 0, x.tensor.size(1 - axis)));
  Value last;
  for (const auto& state : states) last.items.push_back({at::cat(state).index_select(1, unsorted)});
  return Value{.items = {{padded.index_select(axis, unsorted), x.lengths},
                         states.size() == 1 ? last.items[0] : last}};
}

LayerFactory StackOf(Cell cell) {
  return [cell](Fields& args, const Site& site) {
    Recurrence net(args, site, cell);
    net.levels = args.Int("num_layers", {1, 100}, 1);
    net.batch_axis = ReadBatchAxis(args, site.input.shape);
    net.dropout = args.Number("dropout", {0, 1}, 0);
    net.directions = args.Bool("bidirectional", false) ? 2 : 1;
    net.projection = args.Int("proj_size", {0, cell == Cell::kLstm ? net.hidden - 1 : 0}, 0);

    Spec steps = site.input;
    steps.shape[2] = net.directions * net.out();
    Spec last = {{net.levels * net.directions, kBatch, net.out()}, site.dtype};
    if (cell == Cell::kLstm)
      last = {.items = {last, {{last.shape[0], kBatch, net.hidden}, site.dtype}}};
    Layer layer = {{.items = {steps, last}},
                   [net](const Value& x, const LayerCall& call) { return RunStack(net, x, call); },
                   Padding::kHandled};
    layer.scratch = RowElements(steps) * static_cast<double>(cell);
    for (int64_t level = 0; level < net.levels; ++level) {
      const int64_t inputs = level == 0 ? net.in : steps.shape[2];
      net.AddVariables(absl::StrCat("_l", level), inputs, layer);
      if (net.directions == 2)
        net.AddVariables(absl::StrCat("_l", level, "_reverse"), inputs, layer);
    }
    return layer;
  };
}

// One step from a zero state.
LayerFactory StepOf(Cell cell) {
  return [cell](Fields& args, const Site& site) {
    const Recurrence net(args, site, cell);
    const Spec state = {{kBatch, net.hidden}, site.dtype};
    Layer layer = {cell == Cell::kLstm ? Spec{.items = {state, state}} : state};
    net.AddVariables("", net.in, layer);
    layer.forward = [net](const Value& x, const LayerCall& call) {
      const std::vector<at::Tensor> results =
          net.Run(x.tensor, IndexTensor({x.tensor.size(0)}), call.variables);
      if (net.cell != Cell::kLstm) return Value{results[0]};
      return Value{.items = {{results[0]}, {results[2].squeeze(0)}}};
    };
    return layer;
  };
}

}  // namespace

std::vector<LayerKind> RecurrentKinds() {
  constexpr Takes kTakesRows = {"[N, F]", 2, 2, true};
  return {
      {"RNN", StackOf(Cell::kPlain), kTakesSequences},
      {"LSTM", StackOf(Cell::kLstm), kTakesSequences},
      {"GRU", StackOf(Cell::kGru), kTakesSequences},
      {"RNNCell", StepOf(Cell::kPlain), kTakesRows},
      {"LSTMCell", StepOf(Cell::kLstm), kTakesRows},
      {"GRUCell", StepOf(Cell::kGru), kTakesRows},
  };
}

}  // namespace cleave
