#include "core/train/leakage/estimate.h"

#include <algorithm>
#include <utility>

#include "core/base/status.h"
#include "core/data/preprocess/encoder.h"
#include "core/metrics/leakage.h"
#include "core/train/leakage/column_leakage.h"

namespace cleave {
namespace {

constexpr size_t kMostBinnedColumns = 100;
constexpr int64_t kRowsOfBin = 200;

// Some of each bin's rows, so that a rare value counts as much as a common one.
absl::StatusOr<Rows> SampleOfEachBin(const Preprocessing& bins, const PartyData& data) {
  ABSL_ASSIGN_OR_RETURN(const Value binned, bins.Apply(data.dataset, data.usable(), IgnoreBadRow));
  const auto numbers = binned.tensor.accessor<float, 2>();
  std::map<float, Rows> by_bin;
  for (int64_t i = 0; i < numbers.size(0); ++i) by_bin[numbers[i][0]].push_back(data.usable()[i]);
  Rows sample;
  for (const auto& [bin, rows] : by_bin)
    std::ranges::copy(EvenSample(rows, kRowsOfBin), std::back_inserter(sample));
  // The attacker's known rows have to come from every bin.
  Rows shuffled = Permutation(Key(0), std::ssize(sample));
  for (int64_t& row : shuffled) row = sample[row];
  return shuffled;
}

absl::StatusOr<v1::Leakage> EstimateFromBins(const PartyBlock& block, const PartyData& data) {
  std::map<std::string, double> rebuilt;
  for (size_t i = 0; i < std::min(data.features.size(), kMostBinnedColumns); ++i) {
    std::vector<std::string> unused;
    const auto fit = [&](Preprocess mode, const Rows& rows) {
      return Preprocessing::Fit({mode}, data.dataset, {&data.features[i], 1}, rows, block.place,
                                unused);
    };
    // A column that gives the model no input reveals nothing.
    const absl::StatusOr<Preprocessing> bins = fit(Preprocess::kBins, data.usable());
    if (!bins.ok()) continue;
    ABSL_ASSIGN_OR_RETURN(const Rows rows, SampleOfEachBin(*bins, data));
    const absl::StatusOr<Preprocessing> values = fit(Preprocess::kQuantile, rows);
    if (!values.ok()) continue;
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
