// Finds the rows whose id every party holds, and names rows to partners from then on. The parties
// keep the result, and skip the set intersection while each still offers the same ids.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/align/ecdh_psi.h"

namespace cleave {

// It may forget anything at any time.
class AlignmentCache {
 public:
  virtual ~AlignmentCache() = default;

  virtual absl::StatusOr<std::optional<v1::KeptAlignment>> Find(const Digest& key) = 0;
  virtual absl::Status Keep(const Digest& key, const v1::KeptAlignment& alignment) = 0;
};

struct AlignContext {
  AlignmentCache& cache;
  AlignProgress progress;
  // Hears a warning for this party's owner.
  std::function<void(const std::string&)> note;
};

struct Alignment {
  // The offered rows whose id is common to all, in ascending order of key.
  Rows rows;
  // The leader's: for each row of its table that is among those, its id's position among the
  // common ids, which is that row's position in a partner's `rows`.
  std::vector<int32_t> positions;
  // Without the split.
  v1::Rows counts;
};

// `offered` are rows of `dataset`, in ascending order of key. `sources` name the partners'
// datasets. INVALID_ARGUMENT, at every party: no id is common to all. Each hears the shapes of its
// own ids.
absl::StatusOr<Alignment> LeadAlignment(Links partners, std::span<const std::string> sources,
                                        const Dataset& dataset, const Rows& offered,
                                        const AlignContext& context);

// Each id of `dataset` has one row.
absl::StatusOr<Alignment> PartnerAlignment(Link& leader, const Dataset& dataset,
                                           const AlignContext& context);

}  // namespace cleave
