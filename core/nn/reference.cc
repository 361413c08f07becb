#include "core/nn/reference.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

#include "core/nn/initializers.h"
#include "core/nn/losses/loss.h"
#include "core/nn/optimizers/optimizer.h"
#include "core/nn/registry.h"

namespace cleave {
namespace {

std::string ArgumentText(const Argument& argument, bool inferred) {
  if (argument.use == Argument::Use::kRequired) return absl::StrCat("**`", argument.key, "`**");
  if (inferred) return absl::StrCat("*`", argument.key, "`*");
  if (argument.value.is_null()) return absl::StrCat("`", argument.key, "`");
  std::string value = argument.value.dump();
  if (argument.value.is_string()) value = argument.value.get<std::string>();
  if (argument.value.is_number()) value = absl::StrCat(argument.value.get<double>());
  return absl::StrCat("`", argument.key, "=", value, "`");
}

// `other` was read for a different input. An argument that differs there is inferred from the
// input.
std::string ArgumentsText(const Usage& usage, const Usage& other) {
  std::vector<std::string> texts;
  for (const Argument& argument : usage.arguments) {
    if (argument.use == Argument::Use::kIgnored) continue;
    const auto twin = std::ranges::find(other.arguments, argument.key, &Argument::key);
    texts.push_back(
        ArgumentText(argument, twin != other.arguments.end() && twin->value != argument.value));
  }
  return absl::StrJoin(texts, ", ");
}

// Plans each kind on an input in which every axis but the batch has `size`. The batch is at
// `batch_axis`, unless the kind needs it first.
std::vector<Usage> LayerUsages(const LayerFamily& family, int64_t size, size_t batch_axis) {
  return UsagesOf(family.kinds, [=](const LayerKind& kind, Fields& args) {
    Shape shape(std::clamp<int64_t>(3, kind.takes.min_rank, kind.takes.max_rank), size);
    shape[kind.takes.batch_first ? 0 : batch_axis] = kBatch;
    kind.make(args, {.input = {shape}, .dims = kind.dims});
  });
}

void AppendFamily(const LayerFamily& family, std::string& page) {
  absl::StrAppend(&page, "\n### ", family.title,
                  "\n\n| `layer` | Takes | Arguments |\n|---|---|---|\n");
  const std::vector<Usage> usages = LayerUsages(family, kUnknown, 0);
  const std::vector<Usage> others = LayerUsages(family, 2, 1);
  for (size_t i = 0; i < usages.size(); ++i) {
    absl::StrAppend(&page, "| `", usages[i].name, "` | ", family.kinds[i].takes.text, " | ",
                    ArgumentsText(usages[i], others[i]), " |\n");
  }
}

void AppendTable(std::string_view title, std::string_view key, const std::vector<Usage>& usages,
                 std::string& page) {
  absl::StrAppend(&page, "\n## ", title, "\n\n| `", key, "` | Arguments |\n|---|---|\n");
  for (const Usage& usage : usages) {
    absl::StrAppend(&page, "| `", usage.name, "` | ", ArgumentsText(usage, usage), " |\n");
  }
}

}  // namespace

std::string ReferencePage() {
  std::string page =
      "# Reference\n\n"
      "`cleave reference` prints this page from the program's own tables. Arguments in **bold** "
      "are\n"
      "required, those in *italics* are inferred from the input, and the others show their "
      "defaults.\n"
      "[Networks](networks.md) has the keys that all rows share, and where Cleave differs from "
      "PyTorch.\n\n## Layers\n";
  for (const LayerFamily& family : LayerFamilies()) {
    if (!family.kinds.empty()) AppendFamily(family, page);
  }
  AppendTable("Initializers", "init_func", InitializerUsages(), page);
  AppendTable("Losses", "loss_fn", LossUsages(), page);
  AppendTable("Optimizers", "optimizer", OptimizerUsages(), page);
  AppendTable("Schedules", "scheduler", SchedulerUsages(), page);
  return page;
}

}  // namespace cleave
