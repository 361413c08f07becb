// One entry of a job's `parties`.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/data/preprocess/preprocessing.h"
#include "core/nn/optimizers/optimizer.h"
#include "core/settings/protection.h"

namespace cleave {

inline constexpr struct {
  std::string_view name;
  Preprocess mode;
} kPreprocessModes[] = {{"auto", Preprocess::kAuto}, {"none", Preprocess::kNone}};

struct PartyBlock {
  // `optimizer` is the job's.
  static absl::StatusOr<PartyBlock> Parse(const Json& dict, const std::string& place,
                                          const Optimizer& optimizer);

  absl::Status CheckHasBottom() const;

  // Its path in the job, for errors: "parties[1]".
  std::string place;
  std::string name;
  std::string dataset;
  std::optional<std::string> validation_dataset;
  // These five are the leader's alone. The third is a column of sample weights.
  std::optional<std::string> label;
  std::optional<std::string> positive;
  std::optional<std::string> sample_weight;
  std::vector<std::pair<std::string, double>> class_weights;
  bool balanced = false;
  // Empty: every column that may be used. In these three, "first..last" is a range of columns.
  std::vector<std::string> columns;
  std::vector<std::string> exclude;
  std::vector<std::pair<std::string, ColumnType>> types;
  InputForm form;
  // Layer dicts. Null for a leader without features.
  Json bottom;
  // Its own, or else the job's. The leader's also trains the top model.
  Optimizer optimizer;
  // The name of a file that the party has registered, to start from.
  std::optional<std::string> weights;
  Protection protect;
};

}  // namespace cleave
