#include "core/part/bottom.h"

#include <algorithm>

#include "absl/strings/strip.h"

#include "core/base/fields.h"
#include "core/base/status.h"
#include "core/nn/task.h"
#include "core/privacy/clipping.h"

namespace cleave {
namespace {

at::Tensor CutOf(const Value& output, std::optional<double> clip = {}) {
  const at::Tensor& y = output.tensor;
  const at::Tensor rows = y.dim() == 2 ? y : y.reshape({y.size(0), -1});
  return clip ? ClipRows(rows, *clip) : rows;
}

// Separates a batch into the numbers that have a piecewise-linear encoding, and the values before.
std::pair<Value, RampInput> SeparateNumbers(const Preprocessing& preprocessing, const Value& x) {
  const std::shared_ptr<const Ramps>& ramps = preprocessing.ramps();
  if (!ramps) return {x, {}};
  const int64_t others = x.tensor.size(1) - ramps->columns();
  return {{x.tensor.slice(1, 0, others).contiguous()},
          {ramps, x.tensor.slice(1, others).contiguous()}};
}

// Under shrinkage, embeddings get a stronger one, which keeps a category at 0 until its rows give
// evidence. Adam must then remember a rare category's gradients for longer than an epoch.
Json EmbeddingsOptimizer(Json optimizer) {
  const double shrinkage = Fields(optimizer, "").Number("shrinkage", {}, 0);
  if (shrinkage == 0) return optimizer;
  optimizer["shrinkage"] = 3.5 * shrinkage;
  if (optimizer.contains("betas")) optimizer["betas"][1] = 0.999;
  return optimizer;
}

absl::StatusOr<BottomPass> TrainingPass(Bottom& bottom, const Value& x, const Key& key) {
  const auto [values, numbers] = SeparateNumbers(bottom.preprocessing, x);
  std::optional<Pass> first;
  if (bottom.embeddings) {
    ABSL_ASSIGN_OR_RETURN(first, bottom.embeddings->Forward(values, key));
  }
  ABSL_ASSIGN_OR_RETURN(
      Pass second,
      bottom.model.Forward(first ? first->output() : values, key,
                           first ? InputGradient::kCompute : InputGradient::kSkip, numbers));
  return BottomPass(std::move(first), std::move(second), bottom.protection.cut_clip);
}

absl::StatusOr<at::Tensor> EvalCut(const Bottom& bottom, const Value& x) {
  const auto [values, numbers] = SeparateNumbers(bottom.preprocessing, x);
  ABSL_ASSIGN_OR_RETURN(const Value embedded,
                        bottom.embeddings ? bottom.embeddings->Predict(values) : values);
  ABSL_ASSIGN_OR_RETURN(Value output, bottom.model.Predict(embedded, numbers));
  if (bottom.bands) output.tensor = bottom.bands->Activations(output.tensor);
  return CutOf(output, bottom.protection.cut_clip);
}

// Gives each row of `x` what `cut_of` finds for it alone, or zeros if that fails or is not finite.
at::Tensor RowByRow(
    const Value& x, int64_t width,
    const std::function<absl::StatusOr<at::Tensor>(const Value&, int64_t)>& cut_of) {
  at::Tensor cuts = EmptyPlain({x.tensor.size(0), width}).zero_();
  for (int64_t i = 0; i < cuts.size(0); ++i) {
    Value row = {x.tensor.narrow(0, i, 1)};
    if (x.lengths.defined()) {
      row = {row.tensor.narrow(1, 0, x.lengths[i].item<int64_t>()), x.lengths.narrow(0, i, 1)};
    }
    // A copy is always aligned alike, and kernels choose their loops by that.
    row.tensor = row.tensor.clone();
    const absl::StatusOr<at::Tensor> cut = cut_of(row, i);
    if (cut.ok() && AllFinite(*cut)) cuts.narrow(0, i, 1).copy_(*cut);
  }
  return cuts;
}

}  // namespace

BadRow BadRowsUnder(const Protection& protection, std::function<void(const std::string&)> note) {
  if (protection.cut_noise == 0) return nullptr;
  return [note = std::move(note), noted = false](int64_t, const absl::Status& why) mutable {
    if (!std::exchange(noted, true))
      note(absl::StrCat("Under cut_noise, such cells count as 0: ", why.message()));
    return absl::OkStatus();
  };
}

absl::StatusOr<Input> Input::Of(const Preprocessing& preprocessing, const Dataset& dataset,
                                const Rows& rows, const BadRow& bad) {
  const auto apply = [&](const Rows& listed) {
    return bad ? preprocessing.Apply(dataset, listed, bad) : preprocessing.Apply(dataset, listed);
  };
  Input input;
  if (CountDistinct(rows) == std::ssize(rows)) {
    ABSL_ASSIGN_OR_RETURN(input.values_, apply(rows));
    return input;
  }
  std::vector<int32_t> place_of_row(dataset.table().rows(), -1);
  Rows distinct;
  for (const int64_t row : rows) {
    if (place_of_row[row] >= 0) continue;
    place_of_row[row] = static_cast<int32_t>(distinct.size());
    distinct.push_back(row);
  }
  Shape places(rows.size());
  std::ranges::transform(rows, places.begin(), [&](int64_t row) { return place_of_row[row]; });
  input.places_ = IndexTensor(places);
  ABSL_ASSIGN_OR_RETURN(input.values_, apply(distinct));
  return input;
}

absl::StatusOr<CutsAt> Input::CutsBy(const Bottom& bottom) const {
  if (remote_) return remote_->CutsBy(bottom);
  return [this, &bottom](const at::Tensor& positions) { return bottom.Cut(Select(positions)); };
}

Value Input::Select(const at::Tensor& positions) const {
  if (remote_) return remote_->Select(positions);
  const at::Tensor places = places_.defined() ? places_.index_select(0, positions) : positions;
  return {values_.tensor.index_select(0, places),
          values_.lengths.defined() ? values_.lengths.index_select(0, places) : at::Tensor()};
}

BottomPass::BottomPass(std::optional<Pass> embeddings, Pass model, std::optional<double> clip)
    : embeddings_(std::move(embeddings)),
      model_(std::move(model)),
      clip_(clip),
      cut_(CutOf(model_.value().output(), clip)) {}

absl::Status BottomPass::Backward(const at::Tensor& gradient) && {
  if (!model_) return absl::OkStatus();
  const at::Tensor rows =
      clip_ ? ClipRowsBackward(CutOf(model_->output()), *clip_, gradient) : gradient;
  const Value output_gradient = {rows.reshape(model_->output().tensor.sizes())};
  ABSL_ASSIGN_OR_RETURN(const Value inputs, std::move(*model_).Backward(output_gradient));
  return embeddings_ ? std::move(*embeddings_).Backward(inputs).status() : absl::OkStatus();
}

absl::StatusOr<BottomPass> Bottom::Forward(const Value& x, const Key& key) {
  absl::StatusOr<BottomPass> pass = TrainingPass(*this, x, key);
  if (protection.cut_noise == 0 || (pass.ok() && AllFinite(pass->cut()))) return pass;
  return BottomPass(
      RowByRow(x, width(), [&](const Value& row, int64_t i) -> absl::StatusOr<at::Tensor> {
        ABSL_ASSIGN_OR_RETURN(const BottomPass alone, TrainingPass(*this, row, key.Fold(i)));
        return alone.cut();
      }));
}

absl::StatusOr<at::Tensor> Bottom::Cut(const Value& x) const {
  absl::StatusOr<at::Tensor> cut = EvalCut(*this, x);
  if (protection.cut_noise == 0 || (cut.ok() && AllFinite(*cut))) return cut;
  return CutRowByRow(x);
}

at::Tensor Bottom::CutRowByRow(const Value& x) const {
  return RowByRow(x, width(), [&](const Value& row, int64_t) { return EvalCut(*this, row); });
}

std::vector<std::pair<std::string, ColumnType>> Bottom::SourceColumns() const {
  if (!events.empty()) return ColumnsOf(events);
  std::vector<std::pair<std::string, ColumnType>> columns;
  for (const Feature& feature : preprocessing.features()) {
    if (feature.element > 0) continue;
    ColumnType type = feature.dated() ? ColumnType::kDate : ColumnType::kNumber;
    if (feature.categorical()) type = ColumnType::kText;
    columns.emplace_back(feature.column, type);
  }
  return columns;
}

absl::StatusOr<std::shared_ptr<const EventSummariser>> Bottom::SummariserFor(
    const Dataset& table) const {
  if (!events.empty()) return EventSummariser::Of(table, events);
  if (table.timeline() == nullptr) return nullptr;
  return Shareable(Invalid("dataset ", table.name(),
                           " is a table of events, but the model takes one row for each id."));
}

int64_t Bottom::width() const {
  return bands ? bands->width : OutputWidth(model.network()).value();
}

NamedTensors Bottom::CopyParameters() const {
  NamedTensors copies;
  for (const auto& [name, value] : model.Parameters()) copies["bottom." + name] = value.clone();
  for (const auto& [name, value] : embeddings ? embeddings->Parameters() : NamedTensors()) {
    copies["input." + name] = value.clone();
  }
  return copies;
}

absl::Status Bottom::AssignParameters(const NamedTensors& parameters) {
  for (const auto& [full, value] : parameters) {
    std::string_view name = full;
    const bool embeds = embeddings && absl::ConsumePrefix(&name, "input.");
    Variable* const variable = embeds ? embeddings->FindParameter(name)
                                      : model.FindParameter(absl::StripPrefix(name, "bottom."));
    if (!variable) return Invalid(full, " is not part of the model.");
    ABSL_RETURN_IF_ERROR(variable->Assign(value));
  }
  return absl::OkStatus();
}

std::vector<Model*> Bottom::Models() {
  if (embeddings) return {&model, &*embeddings};
  return {&model};
}

std::optional<ModelDefinition> EmbeddingsDefinition(const Preprocessing& preprocessing,
                                                    ModelDefinition bottom) {
  const std::vector<const Feature*> embedded = preprocessing.Embedded();
  if (embedded.empty()) return std::nullopt;
  const int64_t direct = preprocessing.direct_width();
  Json branches;
  if (direct > 0)
    branches["direct"] = {{"op", "Narrow"}, {"dim", 1}, {"start", 0}, {"length", direct}};
  for (int64_t i = 0; i < std::ssize(embedded); ++i) {
    const Json select = {{"op", "Select"}, {"dim", 1}, {"index", direct + i}};
    Json lookup = {{"layer", "Embedding"},
                   {"num_embeddings", embedded[i]->categories.size() + 1},
                   {"embedding_dim", embedded[i]->embedded_width()},
                   {"padding_idx", 0}};
    // Large random embeddings would tell rare categories apart, and let the model memorise them.
    if (preprocessing.form().mode == Preprocess::kQuantile) {
      lookup["initializer"]["weight"] = {{"init_func", "normal"}, {"param", {{"std", 0.01}}}};
    }
    branches[absl::StrCat(i)] = Json::array({select, lookup});
  }
  bottom.layers = {{"layer", "Parallel"}, {"branches", branches}};
  bottom.input = {{kBatch, direct + std::ssize(embedded)}};
  bottom.optimizer = EmbeddingsOptimizer(std::move(bottom.optimizer));
  bottom.place += "'s embeddings";
  return bottom;
}

int64_t EmbeddingWeights(const Preprocessing& preprocessing) {
  int64_t weights = 0;
  for (const Feature* feature : preprocessing.Embedded()) {
    weights += (std::ssize(feature->categories) + 1) * feature->embedded_width();
  }
  return weights;
}

}  // namespace cleave
