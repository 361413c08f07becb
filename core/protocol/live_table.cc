#include "core/protocol/live_table.h"

#include <utility>

#include "ATen/ops/zeros.h"
#include "absl/strings/escaping.h"

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/data/names.h"

namespace cleave {
namespace {

absl::StatusOr<at::Tensor> FiniteCut(const Bottom& bottom, const absl::StatusOr<Value>& x) {
  ABSL_RETURN_IF_ERROR(x.status());
  ABSL_ASSIGN_OR_RETURN(at::Tensor cut, bottom.Cut(*x));
  cut = cut.to(at::kCPU, at::kFloat);
  if (AllFinite(cut)) return cut;
  return Invalid("its values are far outside those that the model was trained on.");
}

}  // namespace

RowCuts::RowCuts(int64_t rows, int64_t width)
    : values(at::zeros({rows, width}, at::kFloat)), outcomes(rows, v1::OUTCOME_ABSENT) {}

LiveTable::LiveTable(const Bottom& bottom, Dataset dataset, Encoder encoder, std::string version)
    : bottom_(&bottom),
      dataset_(std::move(dataset)),
      encoder_(std::move(encoder)),
      version_(std::move(version)) {}

absl::StatusOr<LiveTable> LiveTable::Of(const Bottom& bottom, Dataset dataset, const Key& secret) {
  const Preprocessing& preprocessing = bottom.preprocessing;
  ABSL_ASSIGN_OR_RETURN(Encoder encoder,
                        Encoder::Bind(preprocessing.form(), preprocessing.features(), dataset));
  const Key keyed = secret.Fold("table version").Fold(AsChars(dataset.Fingerprint()));
  return LiveTable(bottom, std::move(dataset), std::move(encoder),
                   absl::BytesToHexString(AsChars(keyed.bytes()).substr(0, 8)));
}

RowCuts LiveTable::Look(std::span<const std::string> keys) {
  RowCuts cuts(std::ssize(keys), bottom_->width());
  cuts.version = version_;
  Shape places;
  Rows rows;
  for (int64_t i = 0; i < std::ssize(keys); ++i) {
    const std::span<const int64_t> own = dataset_.RowsOf(keys[i]);
    if (own.empty()) continue;
    cuts.outcomes[i] = own.size() == 1 ? v1::OUTCOME_CUT : v1::OUTCOME_UNFIT;
    if (own.size() > 1) {
      cuts.reasons[i] = absl::StrCat("the table has ", Counted(std::ssize(own), "row"),
                                     " of this id. Give the features with the request.");
      continue;
    }
    places.push_back(i);
    rows.push_back(own[0]);
  }
  if (rows.empty()) return cuts;
  if (const absl::StatusOr<at::Tensor> all = FiniteCut(*bottom_, encoder_.Encode(rows)); all.ok()) {
    cuts.values =
        rows.size() == keys.size() ? *all : cuts.values.index_copy_(0, IndexTensor(places), *all);
    return cuts;
  }
  for (size_t i = 0; i < rows.size(); ++i) {
    const absl::StatusOr<at::Tensor> one = FiniteCut(*bottom_, encoder_.Encode({rows[i]}));
    if (one.ok()) {
      cuts.values[places[i]].copy_((*one)[0]);
    } else {
      cuts.outcomes[places[i]] = v1::OUTCOME_UNFIT;
      cuts.reasons[places[i]] =
          PeerMessage(one.status()).value_or("its row does not suit the model.");
    }
  }
  return cuts;
}

absl::StatusOr<at::Tensor> RecordCut(const Bottom& bottom, const Record& record,
                                     const TableOptions& options) {
  ABSL_ASSIGN_OR_RETURN(const Table table, RecordTable(record, options));
  const Dataset dataset = Dataset::WithoutIds(table);
  std::vector<std::string> missing = bottom.preprocessing.columns();
  std::erase_if(missing,
                [&](const std::string& name) { return FindName(table.names(), name).has_value(); });
  if (missing.empty()) return FiniteCut(bottom, bottom.preprocessing.Apply(dataset, {0}));
  return Invalid("the request lacks ", Listed(missing),
                 ". Give every feature, with null for a gap.");
}

}  // namespace cleave
