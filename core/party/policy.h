// What a peer may do with a dataset. The decision is a pure function of the grant and the request.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace cleave {

inline constexpr std::string_view kUseTrain = "train";
inline constexpr std::string_view kUsePredict = "predict";
inline constexpr std::string_view kUses[] = {kUseTrain, kUsePredict};

struct Grant {
  std::string peer;
  std::string dataset;
  // Empty: all of them.
  std::vector<std::string> columns;
  std::vector<std::string> uses;
  // The registered weights that a job may start from. Empty: none.
  std::vector<std::string> weights;
};

struct AccessRequest {
  std::string peer;
  std::string dataset;
  std::string_view use;
  // The columns that it asks for by name, if any.
  std::vector<std::string> columns;
  std::optional<std::string> weights;
};

// PERMISSION_DENIED, with the command that the owner would have to run. The peer may hear it: it
// is the same whether or not the dataset or the columns exist.
absl::Status Authorize(const std::optional<Grant>& grant, const AccessRequest& request);

}  // namespace cleave
