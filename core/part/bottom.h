// Everything between a party's table and its activations: the preprocessing, the embeddings of its
// categories, and the bottom model.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/data/drift/training_profile.h"
#include "core/data/events/summariser.h"
#include "core/data/preprocess/preprocessing.h"
#include "core/nn/model.h"
#include "core/part/bands.h"
#include "core/settings/protection.h"

namespace cleave {

struct Bottom;

// Gives Bottom::Cut of the rows at `positions` in an Input.
using CutsAt = std::function<absl::StatusOr<at::Tensor>(const at::Tensor& positions)>;

// The values of an Input that a party's workers hold.
class RemoteInput {
 public:
  virtual ~RemoteInput() = default;

  // As in Input. Select preprocesses the rows again, so it is for samples.
  virtual Value Select(const at::Tensor& positions) const = 0;
  virtual int64_t steps() const = 0;
  virtual absl::StatusOr<CutsAt> CutsBy(const Bottom& bottom) const = 0;
};

// The preprocessed values of a list of rows. A row that is listed again takes no more memory.
class Input {
 public:
  Input() = default;
  explicit Input(Value values) : values_(std::move(values)) {}
  explicit Input(std::shared_ptr<const RemoteInput> remote) : remote_(std::move(remote)) {}
  // Without `bad`, a row that does not suit the model is an error.
  static absl::StatusOr<Input> Of(const Preprocessing& preprocessing, const Dataset& dataset,
                                  const Rows& rows, const BadRow& bad = nullptr);

  // The values at `positions` in the list.
  Value Select(const at::Tensor& positions) const;

  // The most steps that a sequence can have.
  int64_t steps() const { return remote_ ? remote_->steps() : values_.tensor.size(1); }

  // Runs `bottom` where the values are. It must not change, nor this end, while the result is used.
  absl::StatusOr<CutsAt> CutsBy(const Bottom& bottom) const;

  // Null if the values are in this process.
  const RemoteInput* remote() const { return remote_.get(); }

 private:
  std::shared_ptr<const RemoteInput> remote_;
  Value values_;
  // Each row's place in `values_`. Undefined if that is its position.
  at::Tensor places_;
};

// For Input::Of. Under `cut_noise`, no outcome may depend on a row's values, so a cell that does
// not suit the model counts as 0, and only the owner is told: `note` gets the first such cell.
BadRow BadRowsUnder(const Protection& protection, std::function<void(const std::string&)> note);

// A training pass through a Bottom.
class BottomPass {
 public:
  BottomPass(std::optional<Pass> embeddings, Pass model, std::optional<double> clip);
  // A pass that gives `cut`, and whose Backward does nothing.
  explicit BottomPass(at::Tensor cut) : cut_(std::move(cut)) {}

  // The activations: [N, width], which is also the shape of `gradient`.
  const at::Tensor& cut() const { return cut_; }
  bool learns() const { return model_.has_value(); }
  absl::Status Backward(const at::Tensor& gradient) &&;

 private:
  std::optional<Pass> embeddings_;
  std::optional<Pass> model_;
  std::optional<double> clip_;
  at::Tensor cut_;
};

struct Bottom {
  // Forward is for training, and Cut for eval mode. Both take a batch from Input::Select and apply
  // any `cut_clip`. Noise is added later, when the activations are sent.
  //
  // Under `cut_noise`, neither fails for a row's values. A row that the model refuses, or whose
  // activations are not finite, gets zeros, and nothing is learnt from its batch.
  absl::StatusOr<BottomPass> Forward(const Value& x, const Key& key);
  absl::StatusOr<at::Tensor> Cut(const Value& x) const;

  // Cut under `cut_noise`, with each row computed alone. Rounding depends on the size of a batch.
  // If a row's activations could differ under the same noise, the difference would be free of
  // noise.
  at::Tensor CutRowByRow(const Value& x) const;

  // The number of activations for a row.
  int64_t width() const;

  // The columns of the party's table that it needs, each with its type.
  std::vector<std::pair<std::string, ColumnType>> SourceColumns() const;

  // Null if the model takes one row for each id. INVALID_ARGUMENT: `table` is of the other kind.
  absl::StatusOr<std::shared_ptr<const EventSummariser>> SummariserFor(const Dataset& table) const;

  // Copies the parameters out and back in, under the names that they have in a blob.
  NamedTensors CopyParameters() const;
  absl::Status AssignParameters(const NamedTensors& parameters);

  // The bottom model first.
  std::vector<Model*> Models();

  Preprocessing preprocessing;
  // The part's model "input". None if no column is embedded.
  std::optional<Model> embeddings;
  Model model;
  Protection protection;
  // The input of a typical row, from which explanations start. Set once training has ended.
  std::vector<float> typical;
  // At a partner, the sum of the outer products of sampled gradients: [width, width], row by row.
  // It shows in which directions the leader's model responds to the activations. May be empty.
  std::vector<float> gradient_moment;
  // For a sealed scorecard, whose model gives scores: the bands that are sent in their place.
  std::optional<Bands> bands;
  // These two are set once training has ended. With `events`, the party's table is one of events,
  // and the preprocessing takes these summaries of it. A part from a release without drift has no
  // profile.
  std::vector<EventFeature> events;
  std::optional<TrainingProfile> profile;
};

// The model that turns a preprocessed row into the input of `bottom`: the direct values,
// then each embedding. Encoded numbers do not pass through it. Nothing if no column is embedded.
std::optional<ModelDefinition> EmbeddingsDefinition(const Preprocessing& preprocessing,
                                                    ModelDefinition bottom);

// The number of that model's weights.
int64_t EmbeddingWeights(const Preprocessing& preprocessing);

}  // namespace cleave
