#include "core/protocol/start.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/base/status.h"
#include "core/base/text.h"

namespace cleave {
namespace {

NamedTensors StartingWeights(const std::string& name, const NamedTensors& tensors) {
  const bool prefixed =
      std::ranges::any_of(std::array{"bottom", "merge", "top"},
                          [&](const char* model) { return !WeightsOf(model, tensors).empty(); });
  if (prefixed) return WeightsOf(name, tensors);
  return name == "bottom" ? tensors : NamedTensors();
}

absl::StatusOr<std::optional<Preprocessing>> SavedPreprocessing(const Start& start) {
  if (start.earlier) {
    if (!start.earlier->bottom) return std::nullopt;
    return start.earlier->bottom->preprocessing;
  }
  const Json facts = start.weights ? FactsOf(*start.weights) : Json();
  if (!facts.contains("preprocessing")) return std::nullopt;
  return Preprocessing::FromJson(facts.at("preprocessing"));
}

absl::StatusOr<Model> ContinuedModel(const std::string& name, const Part& earlier,
                                     ModelDefinition definition, const Key& key,
                                     std::vector<std::string>& notes) {
  const std::string place =
      absl::StrCat(definition.place, ": it cannot go on from ", earlier.job_id);
  const NamedModels models = earlier.Models();
  if (!models.contains(name))
    return Invalid(place, ", which had none. Remove it, or start afresh.");
  const Model& saved = *models.at(name);
  ABSL_ASSIGN_OR_RETURN(const Optimizer optimizer,
                        ParseOptimizer(definition.optimizer, "optimizer"));
  // The schedule goes on with the optimizer's state, and so ends that much later.
  if (optimizer.settings == saved.updater().optimizer().settings) {
    definition.horizon.steps += saved.updater().steps();
  }
  ABSL_ASSIGN_OR_RETURN(Model model, Model::Create(std::move(definition), key));
  const absl::StatusOr<Carried> carried = CarryOver(saved, model);
  if (!carried.ok()) {
    return Invalid(place, ": ", carried.status().message(),
                   " Keep the layers that have weights as they were.");
  }
  if (*carried == Carried::kWeightsOnly) {
    notes.push_back(absl::StrCat("The ", name, " model's optimizer is not that of ", earlier.job_id,
                                 ", so its weights are kept and its optimizer starts afresh."));
  }
  return model;
}

}  // namespace

absl::StatusOr<Preprocessing> Start::PreprocessingFor(const PartyBlock& block,
                                                      const PartyData& data, const Rows& rows,
                                                      std::vector<std::string>& notes) const {
  ABSL_ASSIGN_OR_RETURN(std::optional<Preprocessing> saved,
                        Guard([&] { return SavedPreprocessing(*this); }));
  if (!saved) return FitPreprocessing(block, data, rows, notes);
  if (saved->form() != block.form) {
    return Shareable(Invalid(block.place, ": its preprocess or shape is not what the starting ",
                             "weights were trained with. Keep those as they were."));
  }
  std::vector<std::string> unused = data.FeatureNames();
  for (const std::string& column : saved->columns()) {
    const std::optional<size_t> found = FindName(unused, column);
    if (!found) {
      return Shareable(Invalid(block.place, ": the starting weights need the column ",
                               Quoted(column),
                               ". Check columns, exclude, the dataset and its grant."));
    }
    unused.erase(unused.begin() + static_cast<ptrdiff_t>(*found));
  }
  if (!unused.empty()) {
    notes.push_back(
        "Left out, as the starting weights were trained without them: " + Listed(unused) + ".");
  }
  return *std::move(saved);
}

absl::StatusOr<Model> Start::Build(const std::string& name, ModelDefinition definition,
                                   const Key& key, std::vector<std::string>& notes) const {
  if (earlier) return ContinuedModel(name, *earlier, std::move(definition), key, notes);
  const std::string place = definition.place;
  ABSL_ASSIGN_OR_RETURN(Model model, Model::Create(std::move(definition), key));
  if (!weights || model.variables().empty()) return model;
  const NamedTensors own = StartingWeights(name, weights->tensors);
  if (own.empty()) {
    notes.push_back(
        absl::StrCat("The registered weights have no ", name, " model, so it starts afresh."));
    return model;
  }
  ABSL_RETURN_IF_ERROR(At(place + ": the registered weights do not fit", model.Restore({own})));
  return model;
}

absl::Status CheckContinues(const Job& job, const Part& earlier, Labels& labels) {
  const Top& top = earlier.top.value();
  const auto differs = [&](std::string_view place, std::string_view was) {
    return Invalid(place, ": ", earlier.job_id, " had ", was, ". Keep that, or leave --from out.");
  };
  if (job.task != top.task) return differs("task", absl::StrCat("the task ", TaskName(top.task)));
  if (job.merge != top.merge)
    return differs("merge", absl::StrCat("the merge ", MergeName(top.merge)));
  if (!std::ranges::equal(job.parties, top.members, {}, &PartyBlock::name, &Member::name)) {
    std::vector<std::string> names(top.members.size());
    std::ranges::transform(top.members, names.begin(), &Member::name);
    return differs("parties", absl::StrCat(Listed(names), ", in that order"));
  }
  const PartyBlock& own = job.parties[job.leader];
  if (earlier.bottom && own.bottom.is_null()) return differs(own.place, "a bottom model here");
  Labels positive = {labels.classes, {1}};
  ABSL_RETURN_IF_ERROR(At(own.place + ".label", labels.UseClasses(top.classes)));
  if (job.task == Task::kBinary && positive.UseClasses(top.classes).ok() &&
      positive.values[0] != 1) {
    return differs(own.place + ".positive", "the positive class " + Quoted(top.classes[1]));
  }
  return absl::OkStatus();
}

}  // namespace cleave
