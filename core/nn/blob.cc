#include "core/nn/blob.h"

#include <algorithm>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"

#include "core/base/hash.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/tensor/dtype.h"
#include "core/tensor/encoding.h"

namespace cleave {
namespace {

constexpr char kFormatKey[] = "cleave.format";
constexpr char kModelsKey[] = "cleave.models";
constexpr char kLayersKey[] = "cleave.layers";
constexpr char kFactsKey[] = "cleave.facts";
constexpr char kChecksumKey[] = "cleave.checksum";

std::string StateName(std::string_view model) { return absl::StrCat("optimizer.", model); }
std::string ExtraName(std::string_view model) { return absl::StrCat("extra.", model); }

Json SpecJson(const Spec& spec) {
  if (spec.items.empty()) return {{"shape", spec.shape}, {"dtype", DtypeName(spec.dtype)}};
  Json json = {{"names", spec.names}};
  for (const Spec& item : spec.items) json["items"].push_back(SpecJson(item));
  return json;
}

absl::StatusOr<Spec> SpecOf(const Json& json) {
  if (json.contains("shape")) {
    ABSL_ASSIGN_OR_RETURN(const c10::ScalarType dtype,
                          DtypeFromName(json.at("dtype").get<std::string>()));
    return Spec{json.at("shape"), dtype};
  }
  Spec spec = {.names = json.at("names")};
  for (const Json& item : json.at("items")) {
    ABSL_ASSIGN_OR_RETURN(spec.items.emplace_back(), SpecOf(item));
  }
  return spec;
}

Json DictsOf(const Model& model) {
  const ModelDefinition& definition = model.definition();
  std::vector<std::string> frozen;
  for (size_t i = 0; i < model.variables().size(); ++i) {
    const VariableSpec& spec = model.network().variables()[i];
    if (spec.role != VariableSpec::Role::kBuffer && !model.variables()[i].trainable()) {
      frozen.push_back(spec.name);
    }
  }
  return {{"layers", definition.layers},
          {"input", SpecJson(definition.input)},
          {"optimizer", model.updater().optimizer().dict},
          {"loss", definition.loss},
          {"precision", definition.precision.name},
          {"steps_per_epoch", definition.horizon.steps_per_epoch},
          {"steps", definition.horizon.steps},
          {"frozen", frozen}};
}

// The layers in a canonical form, including every size that was inferred.
Json ResolvedLayers(const Layer& layer) {
  if (layer.kind == kChainKind) {
    Json list = Json::array();
    for (const Layer& child : layer.children) list.push_back(ResolvedLayers(child));
    return list;
  }
  Json dict = layer.arguments;
  dict["layer"] = layer.kind;
  if (layer.join.empty()) return dict;
  for (const Layer& child : layer.children) {
    std::string_view name = child.name;
    (absl::ConsumePrefix(&name, "branches.") ? dict["branches"][name] : dict[name]) =
        ResolvedLayers(child);
  }
  return dict;
}

Safetensors WeightsAndDicts(const NamedModels& models, const Json& facts, int64_t format) {
  Safetensors file;
  Json dicts = Json::object();
  for (const auto& [name, model] : models) {
    AddPrefixed(name, model->Weights(), file.tensors);
    dicts[name] = DictsOf(*model);
  }
  file.metadata = {
      {kFormatKey, absl::StrCat(format)}, {kModelsKey, dicts.dump()}, {kFactsKey, facts.dump()}};
  return file;
}

// `file` must not contain its own checksum.
std::string Checksum(const Safetensors& file) {
  return absl::BytesToHexString(AsChars(Hash({EncodeSafetensors(file)})));
}

bool ChecksumHolds(Safetensors file) {
  const auto checksum = file.metadata.extract(kChecksumKey);
  return checksum && checksum.mapped() == Checksum(file);
}

absl::StatusOr<Model> RebuildModel(const std::string& name, const Json& dicts,
                                   const NamedTensors& tensors) {
  Fields fields(dicts, name);
  ModelDefinition definition = {.layers = dicts.at("layers"),
                                .optimizer = dicts.at("optimizer"),
                                .loss = dicts.at("loss"),
                                .precision = fields.Choice("precision", kPrecisions),
                                .horizon = {dicts.at("steps_per_epoch"), dicts.at("steps")},
                                .place = name};
  const std::vector<std::string> frozen = fields.Texts("frozen");
  ABSL_RETURN_IF_ERROR(fields.status());
  ABSL_ASSIGN_OR_RETURN(definition.input, SpecOf(dicts.at("input")));
  ABSL_ASSIGN_OR_RETURN(Model model, Model::Create(std::move(definition), Key(0)));

  ModelState state = {WeightsOf(name, tensors), WeightsOf(StateName(name), tensors)};
  for (const auto& [layer, bytes] : WeightsOf(ExtraName(name), tensors)) {
    AppendBytes(bytes, state.extra[layer]);
  }
  ABSL_RETURN_IF_ERROR(At(name, model.Restore(state)));
  for (const auto& [parameter, value] : model.Parameters()) {
    model.FindParameter(parameter)->set_trainable(std::ranges::count(frozen, parameter) == 0);
  }
  return model;
}

absl::StatusOr<Safetensors> VerifiedFile(std::string_view bytes) {
  ABSL_ASSIGN_OR_RETURN(Safetensors file, DecodeSafetensors(bytes));
  int64_t format = 0;
  if (!absl::SimpleAtoi(file.metadata[kFormatKey], &format)) return Invalid("it has no version.");
  if (format > kBlobFormat) {
    return Error(Cause::kIncompatible, "The blob has format ", format,
                 ", but this release reads up to format ", kBlobFormat, ". Upgrade Cleave.");
  }
  if (!ChecksumHolds(file)) return Invalid("its checksum is wrong.");
  return file;
}

absl::Status Damaged(std::string_view why) {
  return Error(absl::StatusCode::kDataLoss, "The blob is damaged: ", why);
}

absl::StatusOr<Blob> RebuildBlob(Safetensors& file) {
  try {
    Blob blob = {.facts = FactsOf(file), .spare = WeightsOf("spare", file.tensors)};
    const Json models = Json::parse(file.metadata[kModelsKey]);
    for (const auto& [name, dicts] : models.items()) {
      ABSL_ASSIGN_OR_RETURN(Model model, RebuildModel(name, dicts, file.tensors));
      blob.models.emplace(name, std::move(model));
    }
    return blob;
  } catch (const Json::exception& malformed) {
    return Damaged(malformed.what());
  }
}

}  // namespace

std::string EncodeBlob(const NamedModels& models, const Json& facts, const NamedTensors& spare,
                       int64_t format) {
  Safetensors file = WeightsAndDicts(models, facts, format);
  AddPrefixed("spare", spare, file.tensors);
  for (const auto& [name, model] : models) {
    const ModelState state = model->State();
    AddPrefixed(StateName(name), state.optimizer, file.tensors);
    for (const auto& [layer, bytes] : state.extra) {
      file.tensors[absl::StrCat(ExtraName(name), ".", layer)] =
          TensorFromBytes(at::kByte, std::ssize(bytes), bytes).value();
    }
  }
  file.metadata.emplace(kChecksumKey, Checksum(file));
  return EncodeSafetensors(file);
}

absl::StatusOr<Blob> DecodeBlob(std::string_view bytes) {
  absl::StatusOr<Safetensors> file = Guard([&] { return VerifiedFile(bytes); });
  if (!file.ok()) {
    const Cause cause = CauseOf(file.status());
    if (cause == Cause::kIncompatible || cause == Cause::kOutOfMemory) return file.status();
    return Damaged(file.status().message());
  }
  // The checksum holds, so a model that cannot be built is this program's failure, not damage.
  absl::StatusOr<Blob> blob = Guard([&] { return RebuildBlob(*file); });
  const Cause cause = CauseOf(blob.status());
  if (cause != Cause::kBadInput && cause != Cause::kOverLimit) return blob;
  return WithCause(cause == Cause::kOverLimit ? cause : Cause::kIncompatible,
                   Refused("This program cannot build the blob's ", blob.status().message()));
}

std::string EncodeWeights(const NamedModels& models, const Json& facts, const NamedTensors& further,
                          int64_t format) {
  Safetensors file = WeightsAndDicts(models, facts, format);
  file.tensors.insert(further.begin(), further.end());
  Json layers = Json::object();
  for (const auto& [name, model] : models) layers[name] = ResolvedLayers(model->network().root());
  file.metadata[kLayersKey] = layers.dump();
  return EncodeSafetensors(file);
}

absl::StatusOr<Safetensors> DecodeWeights(std::string_view bytes) {
  absl::StatusOr<Safetensors> file = DecodeSafetensors(bytes);
  if (!file.ok()) {
    return Invalid(file.status().message(), " Save the weights with safetensors.torch.save_file; ",
                   "a pickle from torch.save is never read.");
  }
  if (file->metadata.contains(kChecksumKey) && !ChecksumHolds(*file)) {
    return Invalid("it is a blob whose checksum is wrong. Copy it again.");
  }
  if (file->metadata.contains(kFactsKey) && !Json::accept(file->metadata[kFactsKey])) {
    return Invalid("its ", kFactsKey, " is not JSON. Export it again.");
  }
  if (file->tensors.empty()) return Invalid("it holds no tensors. Check the export.");
  for (const auto& [name, tensor] : file->tensors) {
    if (!AllFinite(tensor.to(at::kDouble)))
      return Invalid(Quoted(name), " holds a NaN or an infinity. Check the export.");
  }
  return file;
}

void AddPrefixed(std::string_view prefix, const NamedTensors& tensors, NamedTensors& out) {
  for (const auto& [name, tensor] : tensors) out[absl::StrCat(prefix, ".", name)] = tensor;
}

NamedTensors WeightsOf(std::string_view model, const NamedTensors& tensors) {
  const std::string prefix = absl::StrCat(model, ".");
  NamedTensors found;
  for (const auto& [name, tensor] : tensors) {
    if (name.starts_with(prefix)) found[name.substr(prefix.size())] = tensor;
  }
  return found;
}

Json FactsOf(const Safetensors& file) {
  const auto found = file.metadata.find(kFactsKey);
  return found == file.metadata.end() ? Json() : Json::parse(found->second);
}

absl::StatusOr<Carried> CarryOver(const Model& saved, Model& model) {
  ModelState state = saved.State();
  const bool same = saved.updater().optimizer().settings == model.updater().optimizer().settings;
  state.optimizer = same ? saved.updater().StateToCarry() : NamedTensors();
  ABSL_RETURN_IF_ERROR(model.Restore(state));
  return same ? Carried::kWeightsAndOptimizer : Carried::kWeightsOnly;
}

}  // namespace cleave
