#include "core/job/exchange.h"

#include "absl/strings/str_cat.h"

namespace cleave {
namespace {

int64_t ReadPipeline(Fields& train) {
  const Json& given = train.Optional("pipeline");
  if (given == "auto") return ExchangeSettings::kAuto;
  const Json alone = {{"pipeline", given}};
  Fields number(alone, "");
  const int64_t depth = number.Int("pipeline", {1, ExchangeSettings::kDeepest}, 1);
  if (!number.status().ok()) {
    train.Fail("pipeline",
               absl::StrCat("expected auto, or a number of batches from 1 to ",
                            ExchangeSettings::kDeepest, ", but found ", Described(given), "."));
  }
  return depth;
}

}  // namespace

size_t WireBytes(WireKind kind, size_t rows, size_t width) {
  if (kind == WireKind::kFloat32) return 4 * rows * width;
  if (kind == WireKind::kFloat16) return 4 + 2 * rows * width;
  if (kind == WireKind::kBfloat16) return 2 * rows * width;
  return rows * (4 + (kind == WireKind::kInt8 ? width : width - width / 2));
}

ExchangeSettings ExchangeSettings::Read(Fields& train) {
  ExchangeSettings settings = {.pipeline = ReadPipeline(train)};
  if (train.Has("partner_lr_scale")) {
    settings.partner_lr_scale = train.Number("partner_lr_scale", {0, 1});
    if (settings.pipeline == 1) {
      train.Fail("partner_lr_scale", "it is for a pipeline above 1. Remove it, or set pipeline.");
    }
  }
  settings.wire = train.Choice("wire", kWireFormats, kExactWire.name);
  return settings;
}

void ExchangeSettings::Write(Json& train) const {
  if (pipeline != 1) train["pipeline"] = pipeline == kAuto ? Json("auto") : Json(pipeline);
  if (partner_lr_scale) train["partner_lr_scale"] = *partner_lr_scale;
  if (!wire.exact()) train["wire"] = wire.name;
}

std::optional<Selector> Selector::Read(Fields& train) {
  if (!train.Has("selector_param")) return std::nullopt;
  Fields fields(train.Optional("selector_param"), train.Place("selector_param"));
  const bool off = fields.IsNull("method");
  fields.Word("method", {"relative"});
  const Selector selector = {fields.Int("selective_size", {1, 1 << 16}, 8192),
                             fields.Number("beta", {0.01, 100}, 1),
                             fields.Number("min_prob", {0, 1}, 0)};
  // Draws follow from the job's seed.
  fields.Ignore({"random_state"});
  train.Fail(fields.Finish());
  return off ? std::nullopt : std::optional(selector);
}

}  // namespace cleave
