#include "core/protocol/align.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"

#include "core/base/limits.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/crypto/blinder.h"
#include "core/protocol/frames.h"
#include "core/random/key.h"

namespace cleave {
namespace {

constexpr int64_t kNoMatch = -1;

int64_t ChunkCount(int64_t ids) { return (ids + kAlignChunkIds - 1) / kAlignChunkIds; }

// How many of `ids` are in chunk number `chunk`; 0 past the end.
size_t IdsInChunk(int64_t ids, int64_t chunk) {
  return std::clamp<int64_t>(ids - chunk * kAlignChunkIds, 0, kAlignChunkIds);
}

// One party's ids, with the secret scalar and the secret order in which they leave.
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
      ids[i] = dataset_.Id(offered_[order_[chunk * kAlignChunkIds + i]]);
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

  // The rows whose points are marked, given in the order in which they were sent.
  Rows Marked(const std::vector<bool>& marks) const {
    std::vector<bool> kept(offered_.size());
    for (size_t sent = 0; sent < marks.size(); ++sent) kept[order_[sent]] = marks[sent];
    Rows rows;
    for (size_t i = 0; i < kept.size(); ++i) {
      if (kept[i]) rows.push_back(offered_[i]);
    }
    return rows;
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
absl::StatusOr<std::vector<Pairing>> ExchangePoints(Links partners, const OwnIds& own,
                                                    const AlignProgress& progress) {
  std::vector<Pairing> pairings(partners.size());
  int64_t chunks = ChunkCount(own.size());
  for (size_t i = 0; i < partners.size(); ++i) {
    ABSL_ASSIGN_OR_RETURN(pairings[i].partner_ids,
                          AwaitNumber(*partners[i], Frame::kSetSize, 0, kMaxIds));
    chunks = std::max(chunks, ChunkCount(pairings[i].partner_ids));
  }
  for (Link* partner : partners) {
    ABSL_RETURN_IF_ERROR(SendNumber(*partner, Frame::kSetSize, own.size()));
  }
  for (int64_t chunk = 0; chunk < chunks; ++chunk) {
    progress(chunk, chunks);
    ABSL_RETURN_IF_ERROR(own.SendChunk(partners, chunk));
    const size_t sent = IdsInChunk(own.size(), chunk) * kPointBytes;
    for (size_t i = 0; i < partners.size(); ++i) {
      ABSL_ASSIGN_OR_RETURN(const std::string theirs,
                            own.ReblindChunk(*partners[i], pairings[i].partner_ids, chunk));
      pairings[i].theirs += theirs;
      if (sent == 0) continue;
      ABSL_ASSIGN_OR_RETURN(const std::string ours,
                            AwaitBytes(*partners[i], Frame::kReblinded, sent));
      pairings[i].ours += ours;
    }
  }
  return pairings;
}

absl::Status NoCommonIds(const Dataset& dataset, int64_t offered,
                         std::span<const v1::Overlap> overlaps) {
  std::string shares;
  for (const v1::Overlap& overlap : overlaps) {
    absl::StrAppend(&shares, shares.empty() ? "" : ", and ", WithCommas(overlap.shared()),
                    " are among the ", WithCommas(overlap.ids()), " of ", overlap.party());
  }
  return WithPeerMessage(
      Invalid(dataset.table().file().string(), ": no shared ids. Of the ", Counted(offered, "id"),
              " in column ", Quoted(dataset.id_column()), ", ", shares,
              ". Ids are compared as text, so check that every party uses the same id column, "
              "with the same leading zeros and letter case."),
      "the parties have no shared ids.");
}

}  // namespace

absl::StatusOr<Alignment> LeadAlignment(Links partners, const Dataset& dataset, const Rows& offered,
                                        const AlignProgress& progress) {
  if (partners.empty()) return Alignment{offered};
  const OwnIds own(dataset, offered);
  ABSL_ASSIGN_OR_RETURN(const std::vector<Pairing> pairings,
                        ExchangePoints(partners, own, progress));

  Alignment alignment;
  std::vector<bool> common(offered.size(), true);
  std::vector<std::vector<int64_t>> matches;
  for (size_t i = 0; i < partners.size(); ++i) {
    const std::vector<int64_t>& found = matches.emplace_back(MatchPoints(pairings[i]));
    for (size_t sent = 0; sent < found.size(); ++sent) {
      if (found[sent] == kNoMatch) common[sent] = false;
    }
    v1::Overlap& overlap = alignment.overlaps.emplace_back();
    overlap.set_party(partners[i]->peer());
    overlap.set_ids(pairings[i].partner_ids);
    overlap.set_shared(own.size() - std::ranges::count(found, kNoMatch));
  }
  alignment.rows = own.Marked(common);
  if (alignment.rows.empty()) return NoCommonIds(dataset, own.size(), alignment.overlaps);

  for (size_t i = 0; i < partners.size(); ++i) {
    std::vector<bool> marks(pairings[i].partner_ids);
    for (size_t sent = 0; sent < common.size(); ++sent) {
      if (common[sent]) marks[matches[i][sent]] = true;
    }
    ABSL_RETURN_IF_ERROR(SendBits(*partners[i], Frame::kCommonRows, marks));
  }
  return alignment;
}

absl::StatusOr<Rows> PartnerAlignment(Link& leader, const Dataset& dataset, const Rows& offered,
                                      const AlignProgress& progress) {
  const OwnIds own(dataset, offered);
  ABSL_RETURN_IF_ERROR(SendNumber(leader, Frame::kSetSize, own.size()));
  ABSL_ASSIGN_OR_RETURN(const int64_t leader_ids, AwaitNumber(leader, Frame::kSetSize, 0, kMaxIds));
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
  Rows rows = own.Marked(marks);
  if (rows.empty() || std::ssize(rows) > leader_ids) {
    return Violation(leader, "an impossible number of common rows");
  }
  return rows;
}

}  // namespace cleave
