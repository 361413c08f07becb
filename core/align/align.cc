#include "core/align/align.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_join.h"

#include "core/base/key.h"
#include "core/base/parallel.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/link/frames.h"

namespace cleave {
namespace {

constexpr size_t kTokenBytes = 16;

std::string FreshToken() {
  return std::string(AsChars(Key::Fresh().bytes()).substr(0, kTokenBytes));
}

Digest DigestOfKeys(const Dataset& dataset, const Rows& rows) {
  Digest digest = {};
  std::string keys;
  ForEachRun(rows.size(), 2048, 1, [&](size_t first, size_t size) {
    for (const std::string_view key : dataset.Keys(std::span(rows).subspan(first, size))) {
      absl::StrAppend(&keys, key.size(), ":", key);
      if (keys.size() >= 1 << 16) digest = Hash({AsChars(digest), std::exchange(keys, {})});
    }
  });
  return Hash({AsChars(digest), keys});
}

v1::KeptAlignment ToKeep(const std::string& token, const Intersection& found) {
  v1::KeptAlignment kept;
  kept.set_token(token);
  kept.set_marks(PackBits(found.marks));
  kept.mutable_overlaps()->Assign(found.overlaps.begin(), found.overlaps.end());
  return kept;
}

// `kept` has a mark for each key of `offered`.
Alignment AlignmentOf(const Dataset& dataset, const Rows& offered, const v1::KeptAlignment& kept,
                      bool reused) {
  const std::vector<bool> marks = UnpackBits(kept.marks());
  Alignment alignment;
  for (size_t i = 0, key = 0; i < offered.size(); ++i) {
    if (i > 0 && !dataset.SameId(offered[i], offered[i - 1])) ++key;
    if (marks.at(key)) alignment.rows.push_back(offered[i]);
  }
  v1::Rows& counts = alignment.counts;
  // A table of events counts its people.
  counts.set_own(dataset.timeline() ? std::ssize(dataset.rows_by_key()) : dataset.table().rows());
  counts.set_matched(std::ssize(alignment.rows));
  counts.set_blank_id(dataset.blank_rows());
  counts.set_repeated_id(std::ssize(dataset.dropped_rows()));
  counts.set_forgotten(dataset.forgotten_rows());
  counts.set_no_label(std::ssize(dataset.rows_by_key()) - std::ssize(offered));
  counts.set_unmatched(std::ssize(offered) - counts.matched());
  counts.set_reused(reused);
  return alignment;
}

// Fails if no id is common, and warns if under a tenth of the smallest party's ids are.
absl::Status JudgeOverlap(const Dataset& dataset, int64_t ids, const v1::KeptAlignment& kept,
                          bool leads, const AlignContext& context) {
  const int64_t common = std::ranges::count(UnpackBits(kept.marks()), true);
  int64_t smallest = ids;
  std::string shares;
  for (const v1::Overlap& overlap : kept.overlaps()) {
    smallest = std::min(smallest, overlap.ids());
    if (!leads) continue;
    absl::StrAppend(&shares, shares.empty() ? "" : ", and ", WithCommas(overlap.shared()),
                    " are among the ", WithCommas(overlap.ids()), " of ", overlap.party());
  }
  if (common > 0 && 10 * common >= smallest) return absl::OkStatus();
  const std::string facts = absl::StrCat(
      "Of the ", Counted(ids, "id"), " in column ", Quoted(Listed(dataset.ids().names())), ", ",
      leads ? shares : absl::StrCat(WithCommas(common), " are common to all parties"), ". ",
      dataset.KeyShapesText(),
      " Ids are compared as text, so ask the other owners for theirs, and settle leading zeros, "
      "letter case, prefixes and hashing with `dataset add --id-rule`.");
  if (common == 0) {
    return WithPeerMessage(Invalid(dataset.table().path().string(), ": no shared ids. ", facts),
                           "the parties have no shared ids.");
  }
  context.note("The overlap is tiny. " + facts);
  return absl::OkStatus();
}

// Whether every partner still has the alignment `token`.
absl::StatusOr<bool> ProposeReuse(Links partners, const std::string& token, bool kept_here) {
  for (Link* partner : partners)
    ABSL_RETURN_IF_ERROR(SendBytes(*partner, Frame::kAlignment, token));
  bool all = kept_here;
  for (Link* partner : partners) {
    ABSL_ASSIGN_OR_RETURN(const int64_t has, AwaitNumber(*partner, Frame::kReuse, 0, 1));
    all &= has == 1;
  }
  for (Link* partner : partners)
    ABSL_RETURN_IF_ERROR(SendNumber(*partner, Frame::kReuse, all ? 1 : 0));
  return all;
}

}  // namespace

absl::StatusOr<Alignment> LeadAlignment(Links partners, std::span<const std::string> sources,
                                        const Dataset& dataset, const Rows& offered,
                                        const AlignContext& context) {
  const Rows ids = dataset.OnePerKey(offered);
  std::string peers = absl::StrJoin(sources, " ");
  for (const Link* partner : partners) absl::StrAppend(&peers, " ", partner->peer());
  const Digest key = Hash({"leader", peers, AsChars(DigestOfKeys(dataset, ids))});
  ABSL_ASSIGN_OR_RETURN(const std::optional<v1::KeptAlignment> earlier, context.cache.Find(key));
  ABSL_ASSIGN_OR_RETURN(
      const bool reused,
      ProposeReuse(partners, earlier ? earlier->token() : FreshToken(), earlier.has_value()));
  v1::KeptAlignment kept = earlier.value_or(v1::KeptAlignment());
  if (!reused) {
    const std::string token = FreshToken();
    for (Link* partner : partners)
      ABSL_RETURN_IF_ERROR(SendBytes(*partner, Frame::kAlignment, token));
    ABSL_ASSIGN_OR_RETURN(const Intersection found,
                          LeadIntersection(partners, dataset, ids, context.progress));
    kept = ToKeep(token, found);
    if (!partners.empty()) ABSL_RETURN_IF_ERROR(context.cache.Keep(key, kept));
  }
  ABSL_RETURN_IF_ERROR(JudgeOverlap(dataset, std::ssize(ids), kept, true, context));

  Alignment alignment = AlignmentOf(dataset, offered, kept, reused);
  *alignment.counts.mutable_overlaps() = kept.overlaps();
  alignment.positions.resize(dataset.table().rows());
  const Rows& rows = alignment.rows;
  for (size_t i = 1; i < rows.size(); ++i) {
    const bool same = dataset.SameId(rows[i], rows[i - 1]);
    alignment.positions[rows[i]] = alignment.positions[rows[i - 1]] + (same ? 0 : 1);
  }
  return alignment;
}

absl::StatusOr<Alignment> PartnerAlignment(Link& leader, const Dataset& dataset,
                                           const AlignContext& context) {
  const Rows& ids = dataset.rows_by_key();
  const Digest digest = DigestOfKeys(dataset, ids);
  const auto key = [&](std::string_view token) {
    return Hash({"partner", leader.peer(), token, AsChars(digest)});
  };
  ABSL_ASSIGN_OR_RETURN(std::string token, AwaitBytes(leader, Frame::kAlignment, kTokenBytes));
  ABSL_ASSIGN_OR_RETURN(const std::optional<v1::KeptAlignment> earlier,
                        context.cache.Find(key(token)));
  ABSL_RETURN_IF_ERROR(SendNumber(leader, Frame::kReuse, earlier ? 1 : 0));
  ABSL_ASSIGN_OR_RETURN(const int64_t reuse,
                        AwaitNumber(leader, Frame::kReuse, 0, earlier ? 1 : 0));
  v1::KeptAlignment kept = earlier.value_or(v1::KeptAlignment());
  if (reuse == 0) {
    ABSL_ASSIGN_OR_RETURN(token, AwaitBytes(leader, Frame::kAlignment, kTokenBytes));
    ABSL_ASSIGN_OR_RETURN(const Intersection found,
                          PartnerIntersection(leader, dataset, ids, context.progress));
    kept = ToKeep(token, found);
    ABSL_RETURN_IF_ERROR(context.cache.Keep(key(token), kept));
  }
  ABSL_RETURN_IF_ERROR(JudgeOverlap(dataset, std::ssize(ids), kept, false, context));
  return AlignmentOf(dataset, ids, kept, reuse == 1);
}

}  // namespace cleave
