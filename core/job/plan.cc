#include "core/job/plan.h"

#include "core/base/limits.h"
#include "core/base/status.h"
#include "core/base/text.h"

namespace cleave {
namespace {

absl::StatusOr<int64_t> MergedWidth(const Job& job, std::span<const int64_t> cut_widths) {
  int64_t total = 0;
  bool unknown = false;
  std::optional<size_t> first;
  for (size_t i = 0; i < cut_widths.size(); ++i) {
    unknown |= cut_widths[i] == kUnknown;
    if (cut_widths[i] <= 0) continue;
    total += cut_widths[i];
    if (!first) first = i;
    if (job.merge != MergeKind::kConcat && cut_widths[i] != cut_widths[*first]) {
      return Invalid("merge: ", MergeName(job.merge), " needs cuts of one width, but ",
                     job.parties[*first].place, ".bottom gives ", cut_widths[*first], " and ",
                     job.parties[i].place, ".bottom gives ", cut_widths[i],
                     ". End them with the same out_features, or use kind: concat.");
    }
  }
  if (job.merge == MergeKind::kConcat) return unknown ? kUnknown : total;
  return first ? cut_widths[*first] : kUnknown;
}

}  // namespace

absl::StatusOr<Network> PlanBottom(const PartyBlock& block, int64_t input_width) {
  return Network::Plan(block.bottom, {kUnknown, input_width}, absl::StrCat(block.place, ".bottom"));
}

absl::StatusOr<Network> PlanTop(const Job& job, std::span<const int64_t> cut_widths) {
  ABSL_ASSIGN_OR_RETURN(const int64_t width, MergedWidth(job, cut_widths));
  return Network::Plan(job.top, {kUnknown, width}, "top");
}

absl::Status CheckBatchSize(const Network& network, int64_t rows, std::string_view place) {
  if (network.WidestRow() * static_cast<double>(rows) <= kMaxElements) return absl::OkStatus();
  return Invalid(place, ": for a batch of ", Counted(rows, "row"), ", a layer gives more than the ",
                 "limit of ", WithCommas(kMaxElements),
                 " values. Lower train.batch_size, or make the layers narrower.");
}

}  // namespace cleave
