#include "ATen/ops/embedding.h"

#include <optional>
#include <string>

#include "ATen/ops/embedding_bag.h"
#include "ATen/ops/embedding_renorm.h"
#include "ATen/ops/full.h"
#include "c10/core/GradMode.h"

#include "core/base/status.h"
#include "core/nn/initializers.h"
#include "core/nn/layers/arguments.h"
#include "core/nn/layers/families.h"

namespace cleave {
namespace {

// The arguments that Embedding and EmbeddingBag share.
struct Lookup {
  Lookup(Fields& args, const Site& site)
      : count(args.Int("num_embeddings", kAnySize)),
        width(args.Int("embedding_dim", kAnySize)),
        frozen(site.frozen) {
    if (args.Has("padding_idx")) {
      padding_index = (args.Int("padding_idx", {-count, count - 1}) + count) % count;
    }
    if (args.Has("max_norm")) max_norm = args.Number("max_norm", kAboveZero);
    norm_type = args.Number("norm_type", kAboveZero, 2);
    by_frequency = args.Bool("scale_grad_by_freq", false);
    // Gradients are always dense, which gives the same weights.
    args.Ignore({"sparse"});
    if (args.Has("_weight")) args.Fail("_weight", "register the values with `cleave weights add`.");
  }

  VariableSpec Weight() const {
    const auto initialize = [zeroed = padding_index](const Key& key, const Shape& shape) {
      absl::StatusOr<at::Tensor> values = NormalValues(0, 1)(key, shape);
      if (values.ok() && zeroed) values->select(0, *zeroed).zero_();
      return values;
    };
    return {"weight", {count, width}, initialize};
  }

  // Tables give floats, so floats are accepted as indices if they are whole numbers.
  absl::StatusOr<at::Tensor> Indices(const at::Tensor& x) const {
    at::Tensor indices = x.to(at::kLong);
    if (indices.clamp(0, count - 1).eq(x).all().is_nonzero()) return indices;
    return Invalid(
        "it takes whole numbers from 0 to ", count - 1, ", but got another. Use ",
        "`preprocess: none` for columns of indices, and a num_embeddings above them all.");
  }

  // max_norm shortens the rows that are looked up: in place while they train, else in a copy.
  at::Tensor Table(const at::Tensor& indices, const LayerCall& call) const {
    if (!max_norm) return call["weight"];
    const at::Tensor weight = call.training() && !frozen ? call["weight"] : call["weight"].clone();
    const c10::NoGradGuard no_recording;
    at::Tensor values = weight.detach();
    at::embedding_renorm_(values, indices.contiguous(), *max_norm, norm_type);
    return weight;
  }

  int64_t count;
  int64_t width;
  bool frozen;
  std::optional<int64_t> padding_index;
  std::optional<double> max_norm;
  double norm_type;
  bool by_frequency;
};

at::Tensor RealSteps(const Value& x, const LayerCall& call) {
  if (!x.lengths.defined()) return x.tensor.flatten();
  return x.tensor.masked_select(StepMask(x, call.layer.input.shape));
}

Layer MakeEmbedding(Fields& args, const Site& site) {
  const Lookup lookup(args, site);
  Layer layer = {.output = {site.input.shape, site.dtype},
                 .padding = Padding::kHandled,
                 .variables = {lookup.Weight()}};
  layer.output.shape.push_back(lookup.width);
  layer.forward = [lookup](const Value& x, const LayerCall& call) -> absl::StatusOr<Value> {
    ABSL_ASSIGN_OR_RETURN(const at::Tensor indices, lookup.Indices(RealSteps(x, call)));
    const at::Tensor rows = at::embedding(lookup.Table(indices, call), indices,
                                          lookup.padding_index.value_or(-1), lookup.by_frequency);
    Shape shape = x.tensor.sizes().vec();
    shape.push_back(lookup.width);
    if (!x.lengths.defined()) return Value{rows.view(shape)};
    const at::Tensor real = StepMask(x, call.layer.input.shape).unsqueeze(-1);
    return Value{rows.new_zeros(shape).masked_scatter(real, rows), x.lengths};
  };
  return layer;
}

Layer MakeEmbeddingBag(Fields& args, const Site& site) {
  const Lookup lookup(args, site);
  // In the order of LibTorch's numbers for them.
  const std::string modes[] = {"sum", "mean", "max"};
  const auto mode = static_cast<int64_t>(args.ChoiceIndex("mode", modes, "mean"));
  args.Ignore({"include_last_offset"});
  if (modes[mode] == "max" && lookup.by_frequency) {
    args.Fail("scale_grad_by_freq", "it does not go with mode: max. Leave it out.");
  }
  const auto forward = [=](const Value& x, const LayerCall& call) -> absl::StatusOr<Value> {
    ABSL_ASSIGN_OR_RETURN(const at::Tensor indices, lookup.Indices(RealSteps(x, call)));
    const at::Tensor sizes =
        x.lengths.defined() ? x.lengths : at::full({x.tensor.size(0)}, x.tensor.size(1), at::kLong);
    return Value{std::get<0>(at::embedding_bag(
        lookup.Table(indices, call), indices, sizes.cumsum(0).sub(sizes).to(indices.device()),
        lookup.by_frequency, mode, /*sparse=*/false, /*per_sample_weights=*/{},
        /*include_last_offset=*/false, lookup.padding_index))};
  };
  return {{{kBatch, lookup.width}, site.dtype}, forward, Padding::kHandled, {lookup.Weight()}};
}

}  // namespace

std::vector<LayerKind> EmbeddingKinds() {
  return {
      {"Embedding", MakeEmbedding, {"indices of any shape", 1, 15, false, Takes::Form::kTensor}},
      {"EmbeddingBag", MakeEmbeddingBag, {"[N, T] indices", 2, 2, true, Takes::Form::kTensor}},
  };
}

}  // namespace cleave
