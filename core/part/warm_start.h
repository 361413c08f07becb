// What a party's training starts from, where that is not random weights: its part of an earlier
// job, or else a file of weights that its owner registered.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cleave/v1/job.pb.h"
#include "core/job/columns.h"
#include "core/part/part.h"

namespace cleave {

// What the owner should know is added to `notes`.
struct WarmStart {
  // For the leader: checks that `job` can start so, and returns the classes that the starting top
  // model knows, if any.
  absl::StatusOr<std::vector<std::string>> Suit(const Job& job) const;

  // Of all that this party trains from: `data`, and the starting weights.
  Digest Fingerprint(const PartyData& data) const;

  // That of the starting top model, if there is one.
  std::optional<Scaling> LabelScaling() const;

  // For checks, before a job has split its rows. The first reads every usable row as the block
  // would, and returns the number of inputs; 0 without a bottom model.
  absl::StatusOr<int64_t> CheckBottom(const PartyBlock& block, const TrainSettings& settings,
                                      const PartyData& data) const;
  absl::Status CheckWeights(const std::string& name, ModelDefinition definition) const;

  // The one that the starting weights were trained with, where that is known, or else one fitted
  // to `rows`. INVALID_ARGUMENT: the block reads its columns in another way than those weights did.
  absl::StatusOr<Preprocessing> PreprocessingFor(const PartyBlock& block, const PartyData& data,
                                                 const Rows& rows,
                                                 std::vector<std::string>& notes) const;

  // The part's model of this `name`. INVALID_ARGUMENT: the starting weights do not fit it.
  absl::StatusOr<Model> Build(const std::string& name, ModelDefinition definition, const Key& key,
                              std::vector<std::string>& notes) const;

  std::optional<Part> earlier;
  // The earlier job's. Only the leader has it.
  v1::SplitIds split;
  // Names start with "input.", "bottom.", "merge." or "top.". Without those, all are the bottom
  // model's.
  std::optional<Safetensors> weights;
};

}  // namespace cleave
