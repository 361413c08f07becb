#include "core/align/ecdh_psi.h"

#include <algorithm>
#include <array>
#include <limits>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"

#include "core/base/key.h"
#include "core/base/limits.h"
#include "core/base/status.h"
#include "core/crypto/blinder.h"
#include "core/link/frames.h"

namespace cleave {
namespace {

constexpr int64_t kNoMatch = -1;

int64_t ChunkCount(int64_t ids) { return (ids + kAlignChunkIds - 1) / kAlignChunkIds; }

// How many of `ids` are in chunk number `chunk`; 0 past the end.
size_t IdsInChunk(int64_t ids, int64_t chunk) {
  return std::clamp<int64_t>(ids - chunk * kAlignChunkIds, 0, kAlignChunkIds);
}

absl::StatusOr<int64_t> AwaitSetSize(Link& link) {
  ABSL_ASSIGN_OR_RETURN(const int64_t ids,
                        AwaitNumber(link, Frame::kSetSize, 0, std::numeric_limits<int64_t>::max()));
  if (ids <= CurrentLimits().ids) return ids;
  return PeerOverLimit(link.peer(), " has more than ", LimitText(&Limits::ids, "ids"), ".");
}

// One party's ids, with the secret scalar that blinds them and the secret order they are sent in.
class OwnIds {
 public:
  OwnIds(const Dataset& dataset, const Rows& offered)
      : dataset_(dataset), offered_(offered), order_(Permutation(Key::Fresh(), size())) {}

  int64_t size() const { return std::ssize(offered_); }

  // Sends this chunk of the ids to each of `links`. Past the last chunk, it sends nothing.
  absl::Status SendChunk(Links links, int64_t chunk) const {
    std::vector<std::string_view> ids(IdsInChunk(size(), chunk));
    if (ids.empty()) return absl::OkStatus();
    for (size_t i = 0; i < ids.size(); ++i) {
      ids[i] = dataset_.Key(offered_[order_[chunk * kAlignChunkIds + i]]);
    }
    ABSL_ASSIGN_OR_RETURN(const std::string points, blinder_.Blind(ids));
    for (Link* link : links) ABSL_RETURN_IF_ERROR(SendBytes(*link, Frame::kBlinded, points));
    return absl::OkStatus();
  }

  // Awaits this chunk of the peer's `ids`, and puts it under our scalar too. Empty past the last.
  absl::StatusOr<std::string> ReblindChunk(Link& link, int64_t ids, int64_t chunk) const {
    const size_t bytes = IdsInChunk(ids, chunk) * kPointBytes;
    if (bytes == 0) return "";
    ABSL_ASSIGN_OR_RETURN(const std::string points, AwaitBytes(link, Frame::kBlinded, bytes));
    absl::StatusOr<std::string> reblinded = blinder_.Reblind(points);
    if (!reblinded.ok()) return Violation(link, reblinded.status().message());
    return reblinded;
  }

  // Reorders `marks` from the order in which the points were sent to that of the offered rows.
  std::vector<bool> Unshuffled(const std::vector<bool>& marks) const {
    std::vector<bool> kept(offered_.size());
    for (size_t sent = 0; sent < marks.size(); ++sent) kept[order_[sent]] = marks[sent];
    return kept;
  }

 private:
  const Dataset& dataset_;
  const Rows& offered_;
  const std::vector<int64_t> order_;
  const Blinder blinder_;
};

// The points of the leader and of one partner under both scalars, each in the order sent.
struct Pairing {
  int64_t partner_ids = 0;
  std::string ours;
  std::string theirs;
};

// For each of our points, the position of the same point among theirs, or kNoMatch.
std::vector<int64_t> MatchPoints(const Pairing& pairing) {
  const auto point = [](std::string_view points, size_t i) {
    return points.substr(i * kPointBytes, kPointBytes);
  };
  absl::flat_hash_map<std::string_view, int64_t> positions;
  positions.reserve(pairing.partner_ids);
  for (int64_t i = 0; i < pairing.partner_ids; ++i) positions.emplace(point(pairing.theirs, i), i);
  std::vector<int64_t> matches(pairing.ours.size() / kPointBytes);
  for (size_t i = 0; i < matches.size(); ++i) {
    const auto found = positions.extract(point(pairing.ours, i));
    matches[i] = found ? found.mapped() : kNoMatch;
  }
  return matches;
}

// The sides go a chunk at a time, so both compute at once and neither queues much for the other.
// The leader takes each answer a chunk late, so that it does not idle when it has the more ids.
absl::StatusOr<std::vector<Pairing>> ExchangePoints(Links partners, const OwnIds& own,
                                                    const AlignProgress& progress) {
  std::vector<Pairing> pairings(partners.size());
  int64_t chunks = ChunkCount(own.size());
  for (size_t i = 0; i < partners.size(); ++i) {
    ABSL_ASSIGN_OR_RETURN(pairings[i].partner_ids, AwaitSetSize(*partners[i]));
    chunks = std::max(chunks, ChunkCount(pairings[i].partner_ids));
  }
  for (Link* partner : partners) {
    ABSL_RETURN_IF_ERROR(SendNumber(*partner, Frame::kSetSize, own.size()));
  }
  for (int64_t chunk = 0; chunk <= chunks; ++chunk) {
    progress(chunk, chunks);
    ABSL_RETURN_IF_ERROR(own.SendChunk(partners, chunk));
    const size_t due = chunk == 0 ? 0 : IdsInChunk(own.size(), chunk - 1) * kPointBytes;
    for (size_t i = 0; i < partners.size(); ++i) {
      if (due > 0) {
        ABSL_ASSIGN_OR_RETURN(const std::string ours,
                              AwaitBytes(*partners[i], Frame::kReblinded, due));
        pairings[i].ours += ours;
      }
      ABSL_ASSIGN_OR_RETURN(const std::string theirs,
                            own.ReblindChunk(*partners[i], pairings[i].partner_ids, chunk));
      pairings[i].theirs += theirs;
    }
  }
  return pairings;
}

}  // namespace

absl::StatusOr<Intersection> LeadIntersection(Links partners, const Dataset& dataset,
                                              const Rows& offered, const AlignProgress& progress) {
  if (partners.empty()) return Intersection{std::vector(offered.size(), true)};
  const OwnIds own(dataset, offered);
  ABSL_ASSIGN_OR_RETURN(const std::vector<Pairing> pairings,
                        ExchangePoints(partners, own, progress));

  Intersection intersection;
  std::vector<bool> common(offered.size(), true);
  std::vector<std::vector<int64_t>> matches;
  for (size_t i = 0; i < partners.size(); ++i) {
    const std::vector<int64_t>& found = matches.emplace_back(MatchPoints(pairings[i]));
    for (size_t sent = 0; sent < found.size(); ++sent) {
      if (found[sent] == kNoMatch) common[sent] = false;
    }
    v1::Overlap& overlap = intersection.overlaps.emplace_back();
    overlap.set_party(partners[i]->peer());
    overlap.set_ids(pairings[i].partner_ids);
    overlap.set_shared(own.size() - std::ranges::count(found, kNoMatch));
  }
  intersection.marks = own.Unshuffled(common);

  for (size_t i = 0; i < partners.size(); ++i) {
    std::vector<bool> marks(pairings[i].partner_ids);
    for (size_t sent = 0; sent < common.size(); ++sent) {
      if (common[sent]) marks[matches[i][sent]] = true;
    }
    ABSL_RETURN_IF_ERROR(SendBits(*partners[i], Frame::kCommonRows, marks));
  }
  return intersection;
}

absl::StatusOr<Intersection> PartnerIntersection(Link& leader, const Dataset& dataset,
                                                 const Rows& offered,
                                                 const AlignProgress& progress) {
  const OwnIds own(dataset, offered);
  ABSL_RETURN_IF_ERROR(SendNumber(leader, Frame::kSetSize, own.size()));
  ABSL_ASSIGN_OR_RETURN(const int64_t leader_ids, AwaitSetSize(leader));
  const int64_t chunks = ChunkCount(std::max(own.size(), leader_ids));
  for (int64_t chunk = 0; chunk < chunks; ++chunk) {
    progress(chunk, chunks);
    ABSL_RETURN_IF_ERROR(own.SendChunk(std::array{&leader}, chunk));
    ABSL_ASSIGN_OR_RETURN(std::string points, own.ReblindChunk(leader, leader_ids, chunk));
    if (points.empty()) continue;
    ABSL_RETURN_IF_ERROR(SendBytes(leader, Frame::kReblinded, std::move(points)));
  }
  ABSL_ASSIGN_OR_RETURN(const std::vector<bool> marks,
                        AwaitBits(leader, Frame::kCommonRows, offered.size()));
  if (std::ranges::count(marks, true) > leader_ids) {
    return Violation(leader, "an impossible number of common rows");
  }
  v1::Overlap overlap;
  overlap.set_party(leader.peer());
  overlap.set_ids(leader_ids);
  return Intersection{own.Unshuffled(marks), {overlap}};
}

}  // namespace cleave
