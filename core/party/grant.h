// What a peer may do with a dataset. Each decision is a pure function of the grant and the request.
// A refusal is PERMISSION_DENIED, and the peer may hear it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"

#include "core/base/document.h"

namespace cleave {

inline constexpr std::string_view kUseTrain = "train";
inline constexpr std::string_view kUsePredict = "predict";
inline constexpr std::string_view kUseScore = "score";
inline constexpr std::string_view kUses[] = {kUseTrain, kUsePredict, kUseScore};

struct Grant {
  std::string peer;
  std::string dataset;
  // Empty: all of them.
  std::vector<std::string> columns;
  std::vector<std::string> uses;
  // The registered weights that a job may start from. Empty: none.
  std::vector<std::string> weights;
  std::optional<absl::Time> expires;
  // Limits on training. 0: none.
  int64_t min_overlap = 0;
  int64_t max_cut = 0;
  int64_t max_parameters = 0;
  // The ids a second that live scoring may ask about. 0: any number.
  int64_t max_rate = 0;
  // The owner's own dicts, which take the place of a job's. Null: none.
  Json bottom;
  Json optimizer;
  // Whether each job waits for the owner.
  bool approval = false;
  // Whether a bottom model may hand the columns over.
  bool allow_exposure = false;

  bool ExpiredAt(absl::Time now) const { return expires && *expires <= now; }

  // All but the peer and the dataset. FromTerms throws on JSON that Terms did not write.
  Json Terms() const;
  static Grant FromTerms(std::string peer, std::string dataset, const Json& terms);
};

struct AccessRequest {
  std::string peer;
  std::string dataset;
  std::string_view use;
  // The columns that it asks for by name, if any.
  std::vector<std::string> columns;
  std::optional<std::string> weights;
};

// A refusal has the command that the owner would have to run, and is the same whether or not the
// dataset or the columns exist.
absl::Status Authorize(const std::optional<Grant>& grant, const AccessRequest& request,
                       absl::Time now);

absl::Status AdmitOverlap(const Grant& grant, int64_t rows);

// A refusal that says `why`, and which `options` of `cleave grant` would allow the request.
absl::Status GrantRefusal(std::string_view why, const Grant& grant, std::string_view options);

}  // namespace cleave
