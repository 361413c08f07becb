#include "core/train/leakage/column_leakage.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>

#include <algorithm>

#include "core/base/status.h"
#include "core/base/stopwatch.h"
#include "core/base/text.h"
#include "core/channel/cut_noise.h"
#include "core/data/preprocess/encoder.h"
#include "core/job/plan.h"
#include "core/metrics/leakage.h"

namespace cleave {
namespace {

constexpr int64_t kMostTestedInputs = 2048;
// The time of the test grows with the columns, so a wide table gets fewer rows.
constexpr int64_t kMostTestedCells = 400'000;

struct TestedColumns {
  std::vector<std::string> names;
  std::vector<at::Tensor> values;
};

// The first columns, up to that many inputs. The columns of a sequence count as one.
TestedColumns ColumnsOf(const Preprocessing& preprocessing, const Value& x) {
  const at::Tensor flat =
      x.tensor.cpu().reshape({x.tensor.size(0), -1}).to(at::kFloat).nan_to_num();
  if (x.lengths.defined()) {
    return {{Listed(preprocessing.columns())}, {flat.slice(1, 0, kMostTestedInputs)}};
  }
  TestedColumns columns;
  int64_t left = kMostTestedInputs;
  for (const auto& [column, start, width, indexed] : preprocessing.Places()) {
    if (left <= 0) break;
    columns.names.push_back(column);
    columns.values.push_back(indexed ? Indicators(flat.select(1, start)).to(at::kFloat)
                                     : flat.narrow(1, start, std::min(width, left)));
    left -= columns.values.back().size(1);
  }
  return columns;
}

}  // namespace

std::map<std::string, double> RebuiltColumns(const at::Tensor& seen,
                                             const Preprocessing& preprocessing, const Value& x) {
  const auto [names, values] = ColumnsOf(preprocessing, x);
  const std::vector<std::optional<double>> figures = ColumnsFromCuts(seen, values);
  std::map<std::string, double> found;
  for (size_t i = 0; i < names.size(); ++i) {
    if (const std::optional<double>& figure = figures[i]) found[names[i]] = *figure;
  }
  return found;
}

v1::Leakage ColumnFindings(const std::string& party, const std::map<std::string, double>& rebuilt) {
  v1::Leakage leakage;
  for (const auto& [column, r2] : rebuilt) {
    v1::ColumnLeak& leak = *leakage.add_columns();
    leak.set_party(party);
    leak.set_column(column);
    leak.set_r2(r2);
  }
  std::stable_sort(leakage.mutable_columns()->pointer_begin(),
                   leakage.mutable_columns()->pointer_end(),
                   [](const auto* a, const auto* b) { return a->r2() > b->r2(); });
  return leakage;
}

Rows EvenSample(const Rows& rows, int64_t most) {
  Rows some(std::min(std::ssize(rows), most));
  for (size_t i = 0; i < some.size(); ++i) some[i] = rows[i * rows.size() / some.size()];
  return some;
}

void ColumnLeakageTest::Sent(const at::Tensor& positions, const at::Tensor& cut) {
  const Stopwatch watch;
  const at::Tensor plain = Plain(cut);
  NamedTensors& samples = own_.part.tape;
  sample_.Add(positions, plain, 1, SampleTensor(samples, "sums", sample_.size(), cut.size(1)));
  sample_.Replace(positions, plain, SampleTensor(samples, "latest", sample_.size(), cut.size(1)));
  seconds_ += watch.seconds();
}

v1::Leakage ColumnLeakageTest::Report() {
  const Stopwatch watch;
  const Value x = own_.train_input.Select(sample_.Positions());
  worst_.clear();
  for (const auto& [name, cuts] : own_.part.tape) {
    Keep(RebuiltColumns(cuts, own_.part.bottom.value().preprocessing, x));
  }
  seconds_ += watch.seconds();
  return Findings();
}

v1::Leakage ColumnLeakageTest::ReportWithScoring(const PartyData& data) {
  const Stopwatch watch;
  // A model that cannot score the table releases nothing more, and this test never costs the job.
  Guard([&] { return AttackScoring(data); }).IgnoreError();
  seconds_ += watch.seconds();
  return Findings();
}

absl::Status ColumnLeakageTest::AttackScoring(const PartyData& data) {
  const Bottom& bottom = own_.part.bottom.value();
  const int64_t most =
      std::clamp<int64_t>(kMostTestedCells / std::ssize(data.features), 2500, kMostTestedRows);
  const Rows rows = EvenSample(data.usable(), most);
  ABSL_ASSIGN_OR_RETURN(Value x, bottom.preprocessing.Apply(data.dataset, rows, IgnoreBadRow));
  const at::Tensor all = at::arange(std::ssize(rows), at::kLong);
  std::vector<at::Tensor> cuts;
  for (const at::Tensor& batch : all.split(kScoringBatchRows)) {
    ABSL_ASSIGN_OR_RETURN(const at::Tensor cut, bottom.Cut(Input(x).Select(batch)));
    cuts.push_back(Plain(WithBatchNoise(bottom, cut, own_.noise.Fold("leakage test"))));
  }
  NamedTensors samples;
  const at::Tensor seen = SampleTensor(samples, "", std::ssize(rows), bottom.width());
  AddRows(at::cat(cuts), std::ssize(rows), 1, seen, 0);
  Preprocessing columns = bottom.preprocessing;
  if (bottom.bands) {
    // The attacker is after the values, and not their bins.
    std::vector<std::string> unused;
    ABSL_ASSIGN_OR_RETURN(columns, Preprocessing::Fit({Preprocess::kQuantile}, data.dataset,
                                                      data.features, rows, "", unused));
    ABSL_ASSIGN_OR_RETURN(x, columns.Apply(data.dataset, rows, IgnoreBadRow));
  }
  Keep(RebuiltColumns(seen, columns, x));
  return absl::OkStatus();
}

void ColumnLeakageTest::Keep(const std::map<std::string, double>& found) {
  for (const auto& [column, r2] : found) worst_[column] = std::max(worst_[column], r2);
}

v1::Leakage ColumnLeakageTest::Findings() const {
  v1::Leakage leakage = ColumnFindings(self_, worst_);
  leakage.set_seconds(seconds_);
  return leakage;
}

}  // namespace cleave
