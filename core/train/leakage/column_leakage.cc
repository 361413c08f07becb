#include "core/train/leakage/column_leakage.h"

#include <algorithm>

#include "core/base/stopwatch.h"
#include "core/base/text.h"
#include "core/metrics/leakage.h"

namespace cleave {
namespace {

constexpr int64_t kMostTestedInputs = 2048;

struct TestedColumns {
  std::vector<std::string> names;
  std::vector<at::Tensor> values;
};

// The first columns, up to that many inputs. The columns of a sequence count as one.
TestedColumns ColumnsOf(const Preprocessing& preprocessing, const Value& x) {
  const at::Tensor flat = x.tensor.cpu().reshape({x.tensor.size(0), -1}).to(at::kDouble);
  if (x.lengths.defined()) {
    return {{Listed(preprocessing.columns())}, {flat.slice(1, 0, kMostTestedInputs)}};
  }
  TestedColumns columns;
  int64_t left = kMostTestedInputs;
  for (const auto& [column, start, width, indexed] : preprocessing.Places()) {
    if (left <= 0) break;
    columns.names.push_back(column);
    columns.values.push_back(indexed ? Indicators(flat.select(1, start))
                                     : flat.narrow(1, start, std::min(width, left)));
    left -= columns.values.back().size(1);
  }
  return columns;
}

}  // namespace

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
  const auto [names, values] = ColumnsOf(own_.part.bottom.value().preprocessing,
                                         own_.train_input.Select(sample_.Positions()));
  // Below 0 for a column that nothing was found about.
  std::vector<double> worst(names.size(), -1);
  for (const auto& [name, cuts] : own_.part.tape) {
    const std::vector<std::optional<double>> found = ColumnsFromCuts(cuts, values);
    for (size_t i = 0; i < worst.size(); ++i) worst[i] = std::max(worst[i], found[i].value_or(-1));
  }
  v1::Leakage leakage;
  for (size_t i = 0; i < worst.size(); ++i) {
    if (worst[i] < 0) continue;
    v1::ColumnLeak& leak = *leakage.add_columns();
    leak.set_party(self_);
    leak.set_column(names[i]);
    leak.set_r2(worst[i]);
  }
  std::stable_sort(leakage.mutable_columns()->pointer_begin(),
                   leakage.mutable_columns()->pointer_end(),
                   [](const auto* a, const auto* b) { return a->r2() > b->r2(); });
  seconds_ += watch.seconds();
  leakage.set_seconds(seconds_);
  return leakage;
}

}  // namespace cleave
