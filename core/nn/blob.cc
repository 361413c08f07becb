#include "core/nn/blob.h"

#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"

#include "core/base/hash.h"
#include "core/base/status.h"
#include "core/tensor/safetensors.h"

namespace cleave {
namespace {

constexpr char kFormatKey[] = "cleave.format";
constexpr char kModelsKey[] = "cleave.models";
constexpr char kFactsKey[] = "cleave.facts";
constexpr char kChecksumKey[] = "cleave.checksum";

std::string WeightPrefix(std::string_view model) { return absl::StrCat(model, "."); }
std::string StatePrefix(std::string_view model) { return absl::StrCat("optimizer.", model, "."); }

void AddPrefixed(std::string_view prefix, const NamedTensors& tensors, NamedTensors& out) {
  for (const auto& [name, tensor] : tensors) out[absl::StrCat(prefix, name)] = tensor;
}

NamedTensors WithoutPrefix(std::string_view prefix, const NamedTensors& tensors) {
  NamedTensors found;
  for (const auto& [name, tensor] : tensors) {
    if (name.starts_with(prefix)) found[name.substr(prefix.size())] = tensor;
  }
  return found;
}

Safetensors WeightsAndDicts(const NamedModels& models, const Json& facts) {
  Safetensors file;
  Json dicts = Json::object();
  for (const auto& [name, model] : models) {
    AddPrefixed(WeightPrefix(name), model->Weights(), file.tensors);
    const std::optional<Loss>& loss = model->loss();
    dicts[name] = {{"layers", model->network().dicts()},
                   {"input", model->network().input()},
                   {"optimizer", model->optimizer().dict},
                   {"loss", loss ? loss->dict : Json()},
                   {"updates", model->updates()}};
  }
  file.metadata = {{kFormatKey, absl::StrCat(kBlobFormat)},
                   {kModelsKey, dicts.dump()},
                   {kFactsKey, facts.dump()}};
  return file;
}

// Of a file that does not hold its checksum.
std::string Checksum(const Safetensors& file) {
  return absl::BytesToHexString(AsChars(Hash({EncodeSafetensors(file)})));
}

absl::StatusOr<Model> RebuildModel(const std::string& name, const Json& dicts,
                                   const NamedTensors& tensors) {
  ABSL_ASSIGN_OR_RETURN(Network network,
                        Network::Plan(dicts.at("layers"), dicts.at("input"), name));
  ABSL_ASSIGN_OR_RETURN(Optimizer optimizer, ParseOptimizer(dicts.at("optimizer"), "optimizer"));
  std::optional<Loss> loss;
  if (!dicts.at("loss").is_null()) {
    ABSL_ASSIGN_OR_RETURN(loss, ParseLoss(dicts.at("loss"), "loss"));
  }
  Model model(std::move(network), std::move(optimizer), std::move(loss), Key(0));
  ABSL_RETURN_IF_ERROR(
      At(name, model.Restore(WithoutPrefix(WeightPrefix(name), tensors),
                             WithoutPrefix(StatePrefix(name), tensors), dicts.at("updates"))));
  return model;
}

absl::StatusOr<Blob> RebuildBlob(std::string_view bytes) {
  ABSL_ASSIGN_OR_RETURN(Safetensors file, DecodeSafetensors(bytes));
  int64_t format = 0;
  if (!absl::SimpleAtoi(file.metadata[kFormatKey], &format)) return Invalid("it has no version.");
  if (format > kBlobFormat) {
    return Refused("The blob has format ", format, ", but this release reads up to format ",
                   kBlobFormat, ". Upgrade Cleave.");
  }
  const auto checksum = file.metadata.extract(kChecksumKey);
  if (!checksum || checksum.mapped() != Checksum(file)) return Invalid("its checksum is wrong.");

  Blob blob = {.facts = Json::parse(file.metadata[kFactsKey])};
  const Json models = Json::parse(file.metadata[kModelsKey]);
  for (const auto& [name, dicts] : models.items()) {
    ABSL_ASSIGN_OR_RETURN(Model model, RebuildModel(name, dicts, file.tensors));
    blob.models.emplace(name, std::move(model));
  }
  return blob;
}

}  // namespace

std::string EncodeBlob(const NamedModels& models, const Json& facts) {
  Safetensors file = WeightsAndDicts(models, facts);
  for (const auto& [name, model] : models) {
    AddPrefixed(StatePrefix(name), model->OptimizerState(), file.tensors);
  }
  file.metadata.emplace(kChecksumKey, Checksum(file));
  return EncodeSafetensors(file);
}

absl::StatusOr<Blob> DecodeBlob(std::string_view bytes) {
  absl::StatusOr<Blob> blob = Guard([&] { return RebuildBlob(bytes); });
  if (blob.ok() || absl::IsFailedPrecondition(blob.status())) return blob;
  return Error(absl::StatusCode::kDataLoss, "The blob is damaged: ", blob.status().message());
}

std::string EncodeWeights(const NamedModels& models, const Json& facts) {
  return EncodeSafetensors(WeightsAndDicts(models, facts));
}

}  // namespace cleave
