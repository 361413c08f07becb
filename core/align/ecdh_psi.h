// Finds the ids that every party holds, by Diffie-Hellman private set intersection (Huberman,
// Franklin and Hogg, 1999), once for each partner, on ristretto255.
//
// Each side sends its ids under a fresh secret scalar, in a fresh secret order. The partner returns
// the leader's points under its own scalar too, so only the leader can compare. The leader then
// marks, among the points that each partner sent, those that all parties hold. No id crosses the
// wire, raw or hashed.
//
// Each side learns how many ids the other has. The leader learns its overlap with each partner, and
// so can test any id that it can guess. A partner learns only the ids common to all.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "cleave/v1/job.pb.h"
#include "core/data/dataset.h"
#include "core/link/link.h"

namespace cleave {

inline constexpr int64_t kAlignChunkIds = 4096;

// Called with the chunks done and their total.
using AlignProgress = std::function<void(int64_t done, int64_t total)>;

struct Intersection {
  // For each offered row, whether every party holds its id.
  std::vector<bool> marks;
  // One for each peer. At a partner, it holds only the number of the leader's ids.
  std::vector<v1::Overlap> overlaps;
};

// In both functions, `offered` are rows of `dataset` with distinct keys.
absl::StatusOr<Intersection> LeadIntersection(Links partners, const Dataset& dataset,
                                              const Rows& offered, const AlignProgress& progress);
absl::StatusOr<Intersection> PartnerIntersection(Link& leader, const Dataset& dataset,
                                                 const Rows& offered,
                                                 const AlignProgress& progress);

}  // namespace cleave
