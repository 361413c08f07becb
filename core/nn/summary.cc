#include "core/nn/summary.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

#include "core/base/text.h"
#include "core/base/unicode.h"

namespace cleave {
namespace {

void AddSummaryRows(const Layer& parent, const std::string& prefix, int64_t depth,
                    std::vector<SummaryRow>& rows) {
  for (const Layer& child : parent.children) {
    rows.push_back({prefix + child.name, depth, &child});
    AddSummaryRows(child, prefix + child.name + ".", depth + 1, rows);
  }
}

}  // namespace

std::vector<SummaryRow> SummaryRows(const Network& network) {
  const Layer& root = network.root();
  std::vector<SummaryRow> rows;
  if (root.kind != kChainKind) rows.push_back({"", 0, &root});
  AddSummaryRows(root, "", std::ssize(rows), rows);
  return rows;
}

std::string CountText(int64_t count) { return count == kUnknown ? "?" : WithCommas(count); }

std::string Summary(const Network& network) {
  std::vector<std::vector<std::string>> lines = {{"Name", "Layer", "Output", "Parameters"},
                                                 {"", "input", SpecText(network.input()), ""}};
  for (const auto& [name, depth, layer] : SummaryRows(network)) {
    lines.push_back({Printable(name), std::string(2 * depth, ' ') + layer->kind,
                     SpecText(layer->output),
                     layer->Parameters() == 0 ? "" : CountText(layer->Parameters())});
  }
  int64_t frozen = 0;
  for (const VariableSpec& variable : network.variables()) {
    if (variable.role != VariableSpec::Role::kFrozen) continue;
    frozen += static_cast<int64_t>(KnownElements(variable.shape));
  }
  const int64_t total = network.root().Parameters();
  lines.push_back({"", "total", "",
                   absl::StrCat(CountText(total), frozen == 0 || total == kUnknown
                                                      ? ""
                                                      : " (" + WithCommas(frozen) + " frozen)")});
  return Aligned(lines);
}

}  // namespace cleave
