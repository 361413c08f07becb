// Written out, because LibTorch's attention draws its dropout from the global generator.
#include <cmath>
#include <limits>
#include <string>

#include "ATen/ops/cat.h"
#include "ATen/ops/constant_pad_nd.h"
#include "ATen/ops/gelu.h"
#include "ATen/ops/layer_norm.h"
#include "ATen/ops/linear.h"

#include "core/nn/batch_share.h"
#include "core/nn/initializers.h"
#include "core/nn/layers/arguments.h"
#include "core/nn/layers/families.h"

namespace cleave {
namespace {

struct SelfAttention {
  Layer Plan(const Site& site, bool bias) const {
    Layer layer = {.output = site.input, .padding = Padding::kHandled};
    layer.output.shape[2] = width;
    const auto steps = static_cast<double>(std::max<int64_t>(site.input.shape[1 - batch_axis], 1));
    layer.scratch = static_cast<double>(heads) * steps * steps;
    layer.variables.push_back(
        {prefix + "in_proj_weight", {Times(width, 3), width}, XavierUniform()});
    if (bias) layer.variables.push_back({prefix + "in_proj_bias", {Times(width, 3)}, Filled(0)});
    AddLinear(prefix + "out_proj.", width, width, bias, layer);
    if (bias) layer.variables.back().initialize = Filled(0);
    return layer;
  }

  // The rows of `x` lie along `axis`.
  at::Tensor Drop(const at::Tensor& x, int64_t axis, const LayerCall& call,
                  std::string_view where) const {
    return call.training() ? BatchDropout(call.key->Fold(where), x, axis, dropout) : x;
  }

  at::Tensor Run(const Value& x, const LayerCall& call) const {
    std::vector<at::Tensor> parts =
        at::linear(x.tensor.movedim(batch_axis, 0), call[prefix + "in_proj_weight"],
                   call[prefix + "in_proj_bias"])
            .chunk(3, 2);
    const int64_t rows = parts[0].size(0);
    for (const auto& [i, name] : {std::pair(1, "bias_k"), std::pair(2, "bias_v")}) {
      if (const at::Tensor extra = call[name]; extra.defined()) {
        parts[i] = at::cat({parts[i], extra.expand({rows, 1, width}).to(parts[i].options())}, 1);
      }
      if (zero_step) parts[i] = at::constant_pad_nd(parts[i], {0, 0, 0, 1});
    }
    for (at::Tensor& part : parts) part = part.unflatten(2, {heads, -1}).transpose(1, 2);

    const double scale = 1 / std::sqrt(static_cast<double>(parts[0].size(3)));
    at::Tensor scores = parts[0].mul(scale).matmul(parts[1].transpose(2, 3));
    if (x.lengths.defined()) {
      const at::Tensor padding =
          StepMask(x, call.layer.input.shape).movedim(batch_axis, 0).logical_not().squeeze(2);
      const at::Tensor hidden = at::constant_pad_nd(padding, {0, scores.size(3) - padding.size(1)});
      scores = scores.masked_fill(hidden.view({rows, 1, 1, -1}),
                                  -std::numeric_limits<double>::infinity());
    }
    const at::Tensor weights = Drop(scores.softmax(3), 0, call, "attention");
    return at::linear(weights.matmul(parts[2]).transpose(1, 2).flatten(2),
                      call[prefix + "out_proj.weight"], call[prefix + "out_proj.bias"])
        .movedim(0, batch_axis);
  }

  std::string prefix;
  int64_t width;
  int64_t heads;
  double dropout;
  int64_t batch_axis;
  bool zero_step = false;
};

Layer MakeMultiheadAttention(Fields& args, const Site& site) {
  const SelfAttention attention = {.width = InferredSize(args, "embed_dim", site.input.shape[2]),
                                   .heads = args.Int("num_heads", kAnySize),
                                   .dropout = args.Number("dropout", {0, 1}, 0),
                                   .batch_axis = ReadBatchAxis(args, site.input.shape),
                                   .zero_step = args.Bool("add_zero_attn", false)};
  CheckDivides(args, "num_heads", attention.heads, attention.width, "features");
  Layer layer = attention.Plan(site, args.Bool("bias", true));
  if (args.Bool("add_bias_kv", false)) {
    for (const char* name : {"bias_k", "bias_v"}) {
      layer.variables.push_back({name, {1, 1, attention.width}, XavierNormal()});
    }
  }
  for (const char* key : {"kdim", "vdim"}) InferredSize(args, key, attention.width);
  layer.forward = [attention](const Value& x, const LayerCall& call) {
    return Value{attention.Run(x, call), x.lengths};
  };
  return layer;
}

struct Encoder {
  at::Tensor Norm(const at::Tensor& x, const LayerCall& call, const std::string& name) const {
    return at::layer_norm(x, attention.width, call[name + ".weight"], call[name + ".bias"], eps);
  }

  at::Tensor FeedForward(const at::Tensor& x, const LayerCall& call) const {
    const at::Tensor wide = at::linear(x, call["linear1.weight"], call["linear1.bias"]);
    const at::Tensor kept =
        attention.Drop(gelu ? at::gelu(wide) : wide.relu(), attention.batch_axis, call, "hidden");
    return at::linear(kept, call["linear2.weight"], call["linear2.bias"]);
  }

  Value operator()(const Value& input, const LayerCall& call) const {
    at::Tensor x = input.tensor;
    for (const std::string norm : {"norm1", "norm2"}) {
      const at::Tensor entry = norm_first ? Norm(x, call, norm) : x;
      const at::Tensor change = attention.Drop(
          norm == "norm1" ? attention.Run({entry, input.lengths}, call) : FeedForward(entry, call),
          attention.batch_axis, call, norm);
      x = norm_first ? x.add(change) : Norm(x.add(change), call, norm);
    }
    return Value{x, input.lengths};
  }

  SelfAttention attention;
  bool gelu;
  double eps;
  bool norm_first;
};

Layer MakeEncoderLayer(Fields& args, const Site& site) {
  const Encoder encoder = {
      .attention = {.prefix = "self_attn.",
                    .width = InferredSize(args, "d_model", site.input.shape[2]),
                    .heads = args.Int("nhead", kAnySize),
                    .dropout = args.Number("dropout", {0, 1}, 0.1),
                    .batch_axis = ReadBatchAxis(args, site.input.shape)},
      .gelu = args.Word("activation", {"relu", "gelu"}) == "gelu",
      .eps = args.Number("layer_norm_eps", kAboveZero, 1e-5),
      .norm_first = args.Bool("norm_first", false)};
  const int64_t width = encoder.attention.width;
  const int64_t hidden = args.Int("dim_feedforward", kAnySize, 2048);
  const bool bias = args.Bool("bias", true);
  CheckDivides(args, "nhead", encoder.attention.heads, width, "features");

  Layer layer = encoder.attention.Plan(site, bias);
  layer.forward = encoder;
  layer.passes_input = true;
  layer.scratch =
      std::max(layer.scratch, KnownElements({site.input.shape[0], site.input.shape[1], hidden}));
  AddLinear("linear1.", width, hidden, bias, layer);
  AddLinear("linear2.", hidden, width, bias, layer);
  for (const std::string norm : {"norm1", "norm2"}) {
    layer.variables.push_back({norm + ".weight", {width}, Filled(1)});
    if (bias) layer.variables.push_back({norm + ".bias", {width}, Filled(0)});
  }
  return layer;
}

}  // namespace

std::vector<LayerKind> AttentionKinds() {
  return {
      {"MultiheadAttention", MakeMultiheadAttention, kTakesSequences},
      {"TransformerEncoderLayer", MakeEncoderLayer, kTakesSequences},
  };
}

}  // namespace cleave
