#include "core/train/leakage/estimate.h"

#include <algorithm>
#include <utility>

#include "core/base/status.h"
#include "core/metrics/leakage.h"
#include "core/train/leakage/column_leakage.h"

namespace cleave {
namespace {

constexpr size_t kMostBinnedColumns = 100;
// Enough for twelve bins of a hundred people.
constexpr int64_t kBinnedRows = 2000;

absl::Status IgnoreBadRow(int64_t /*row*/, const absl::Status& /*why*/) { return absl::OkStatus(); }

absl::StatusOr<v1::Leakage> EstimateFromBins(const PartyBlock& block, const PartyData& data) {
  const Rows rows = EvenSample(data.usable(), kBinnedRows);
  std::map<std::string, double> rebuilt;
  for (size_t i = 0; i < std::min(data.features.size(), kMostBinnedColumns); ++i) {
    std::vector<std::string> unused;
    const auto fit = [&](Preprocess mode) {
      return Preprocessing::Fit({mode}, data.dataset, {&data.features[i], 1}, rows, block.place,
                                unused);
    };
    const absl::StatusOr<Preprocessing> bins = fit(Preprocess::kBins);
    const absl::StatusOr<Preprocessing> values = fit(Preprocess::kQuantile);
    // A column that gives the model no input reveals nothing.
    if (!bins.ok() || !values.ok()) continue;
    ABSL_ASSIGN_OR_RETURN(const Value binned, bins->Apply(data.dataset, rows, IgnoreBadRow));
    ABSL_ASSIGN_OR_RETURN(const Value x, values->Apply(data.dataset, rows, IgnoreBadRow));
    rebuilt.merge(
        RebuiltColumns(Indicators(binned.tensor.cpu().select(1, 0)).to(at::kFloat), *values, x));
  }
  return ColumnFindings(block.name, rebuilt);
}

}  // namespace

absl::StatusOr<v1::Leakage> EstimateColumnLeakage(const Assignment& assignment,
                                                  const PartyData& data, const WarmStart& start,
                                                  const Key& secret) {
  const PartyBlock& block = assignment.block;
  if (block.level == Level::kSealed) return EstimateFromBins(block, data);
  const Rows rows = EvenSample(data.usable(), kMostTestedRows);
  std::vector<std::string> unused;
  ABSL_ASSIGN_OR_RETURN(Preprocessing preprocessing,
                        start.PreprocessingFor(block, data, data.usable(), unused));
  TrainingSession own = {Schedule(assignment.seed, assignment.train, std::ssize(rows)),
                         ModelKey(secret, assignment.seed, block.level), secret.Fold("estimate")};
  ABSL_ASSIGN_OR_RETURN(own.train_input,
                        Input::Of(preprocessing, data.dataset, rows, IgnoreBadRow));
  ABSL_RETURN_IF_ERROR(BuildBottom(
      block, assignment.train, std::move(preprocessing), start, [](const std::string&) {}, own));
  return ColumnLeakageTest(own, block.name, std::ssize(rows)).ReportWithScoring(data);
}

}  // namespace cleave
