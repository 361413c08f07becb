#include "server/workers/messages.h"

#include <utility>

#include "core/base/status.h"

namespace cleave {

NamedModels ModelsOfBottom(const Bottom& bottom) {
  NamedModels models = {{"bottom", &bottom.model}};
  if (bottom.embeddings) models["input"] = &*bottom.embeddings;
  return models;
}

std::string EncodeWorkersModel(const Bottom& bottom, const NamedTensors& average) {
  const NamedModels models = ModelsOfBottom(bottom);
  NamedTensors own;
  for (const auto& [name, model] : models) AddPrefixed(name, WeightsOf(name, average), own);
  const Protection& all = bottom.protection;
  const Json facts = {{"preprocessing", bottom.preprocessing.ToJson()},
                      {"cut_clip", all.cut_clip.value_or(0)},
                      {"cut_noise", all.cut_noise}};
  return EncodeBlob(models, facts, own, kBlobFormat);
}

absl::StatusOr<WorkersModel> DecodeWorkersModel(std::string_view bytes) {
  ABSL_ASSIGN_OR_RETURN(Blob blob, DecodeBlob(bytes));
  Bottom bottom = {Preprocessing::FromJson(blob.facts.at("preprocessing")), std::nullopt,
                   std::move(blob.models.at("bottom"))};
  if (auto input = blob.models.extract("input")) bottom.embeddings = std::move(input.mapped());
  if (const double clip = blob.facts.at("cut_clip"); clip > 0) bottom.protection.cut_clip = clip;
  bottom.protection.cut_noise = blob.facts.at("cut_noise");
  return WorkersModel{std::move(bottom), std::move(blob.spare)};
}

std::string EncodeRows(const at::Tensor& rows) { return EncodeSafetensors({{{"rows", rows}}}); }

absl::StatusOr<at::Tensor> DecodeRows(std::string_view bytes) {
  ABSL_ASSIGN_OR_RETURN(const Safetensors decoded, DecodeSafetensors(bytes));
  return decoded.tensors.at("rows");
}

v1::WorkResponse::Failure EncodeFailure(const absl::Status& status) {
  v1::WorkResponse::Failure failure;
  failure.set_code(status.raw_code());
  failure.set_message(status.message());
  status.ForEachPayload([&](std::string_view key, const absl::Cord& payload) {
    (*failure.mutable_payloads())[key] = std::string(payload);
  });
  return failure;
}

absl::Status DecodeFailure(const v1::WorkResponse::Failure& failure) {
  absl::Status status(CodeFromNumber(failure.code()), failure.message());
  for (const auto& [key, payload] : failure.payloads()) status.SetPayload(key, absl::Cord(payload));
  return status;
}

}  // namespace cleave
