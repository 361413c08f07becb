#include "core/nn/initializers.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <string>
#include <utility>

#include "ATen/ops/eye.h"
#include "ATen/ops/full.h"
#include "ATen/ops/linalg_qr.h"
#include "ATen/ops/zeros.h"
#include "absl/strings/match.h"

#include "core/base/limits.h"
#include "core/base/status.h"
#include "core/random/distributions.h"

namespace cleave {
namespace {

double FanIn(const Shape& shape) { return KnownElements(shape) / static_cast<double>(shape[0]); }
double FanOut(const Shape& shape) { return KnownElements(shape) / static_cast<double>(shape[1]); }

enum class Spread : uint8_t { kUniform, kNormal };

// Values around 0, with the deviation that `deviation_of` gives for the shape.
Initializer Scaled(Spread spread, std::function<double(const Shape&)> deviation_of) {
  return [spread, deviation_of = std::move(deviation_of)](const Key& key, const Shape& shape) {
    const double deviation = deviation_of(shape);
    if (spread == Spread::kNormal) return Normal(key, shape, 0, deviation, at::kDouble);
    const double bound = std::numbers::sqrt3 * deviation;
    return Uniform(key, shape, -bound, bound, at::kDouble);
  };
}

Initializer Xavier(Spread spread, double gain) {
  return Scaled(spread, [gain](const Shape& shape) {
    return gain * std::sqrt(2 / (FanIn(shape) + FanOut(shape)));
  });
}

Initializer ReadKaiming(Fields& param, Spread spread) {
  const double slope = param.Number("a", {}, 0);
  const bool by_input = param.Word("mode", {"fan_in", "fan_out"}) == "fan_in";
  const std::string nonlinearity =
      param.Word("nonlinearity",
                 {"leaky_relu", "relu", "tanh", "selu", "sigmoid", "linear", "conv1d", "conv2d",
                  "conv3d", "conv_transpose1d", "conv_transpose2d", "conv_transpose3d"});
  double gain = 1;
  if (nonlinearity == "leaky_relu") gain = std::sqrt(2 / (1 + slope * slope));
  if (nonlinearity == "relu") gain = std::numbers::sqrt2;
  if (nonlinearity == "tanh") gain = 5.0 / 3;
  if (nonlinearity == "selu") gain = 0.75;
  return Scaled(spread, [=](const Shape& shape) {
    return gain / std::sqrt(by_input ? FanIn(shape) : FanOut(shape));
  });
}

Initializer ReadUniform(Fields& param) {
  const double low = param.Number("a", {}, 0);
  const double high = param.Number("b", {}, 1);
  if (high < low) param.Fail("b", "it is below a. Swap them.");
  return [=](const Key& key, const Shape& shape) {
    return Uniform(key, shape, low, high, at::kDouble);
  };
}

Initializer ReadNormal(Fields& param) {
  const double mean = param.Number("mean", {}, 0);
  return NormalValues(mean, param.Number("std", {.min = 0}, 1));
}

double ReadGain(Fields& param) { return param.Number("gain", {.min = 0}, 1); }

Initializer ReadEye(Fields&) {
  return [](const Key&, const Shape& shape) { return at::eye(shape[0], shape[1], at::kDouble); };
}

Initializer ReadDirac(Fields& param) {
  const int64_t groups = param.Int("group", {1, kMaxElements}, 1);
  return [groups](const Key&, const Shape& shape) -> absl::StatusOr<at::Tensor> {
    if (shape[0] % groups != 0) {
      return Invalid("dirac's group, ", groups, ", must divide the ", shape[0], " channels.");
    }
    at::Tensor values = at::zeros(shape, at::kDouble);
    at::Tensor centre = values;
    while (centre.dim() > 2) centre = centre.select(2, centre.size(2) / 2);
    centre.copy_(at::eye(shape[0] / groups, shape[1], at::kDouble).repeat({groups, 1}));
    return values;
  };
}

Initializer ReadOrthogonal(Fields& param) {
  return [gain = ReadGain(param)](const Key& key,
                                  const Shape& shape) -> absl::StatusOr<at::Tensor> {
    const auto columns = static_cast<int64_t>(FanIn(shape));
    ABSL_ASSIGN_OR_RETURN(
        const at::Tensor tall,
        Normal(key, {std::max(shape[0], columns), std::min(shape[0], columns)}, 0, 1, at::kDouble));
    const auto [q, r] = at::linalg_qr(tall);
    // These signs make every orthogonal matrix equally likely.
    const at::Tensor basis = q.mul(r.diagonal().sign()).mul(gain);
    return (shape[0] < columns ? basis.t() : basis).reshape(shape);
  };
}

Initializer ReadSparse(Fields& param) {
  const double sparsity = param.Number("sparsity", {0, 1});
  const double deviation = param.Number("std", {.min = 0}, 0.01);
  return [=](const Key& key, const Shape& shape) -> absl::StatusOr<at::Tensor> {
    ABSL_ASSIGN_OR_RETURN(const at::Tensor columns,
                          Normal(key, {shape[1], shape[0]}, 0, deviation, at::kDouble));
    columns.narrow(1, 0, std::llround(std::ceil(sparsity * static_cast<double>(shape[0])))).zero_();
    ABSL_ASSIGN_OR_RETURN(const at::Tensor mixed, Shuffle(key.Fold("zeros"), columns, 1));
    return mixed.t();
  };
}

struct InitializerKind {
  std::string_view name;
  Initializer (*read)(Fields& param);
  // The ranks of the variables that it can fill.
  Range<size_t> rank = {};
};

constexpr InitializerKind kInitializerKinds[] = {
    {"uniform", ReadUniform},
    {"normal", ReadNormal},
    {"constant", [](Fields& param) { return Filled(param.Number("val", {})); }},
    {"ones", [](Fields&) { return Filled(1); }},
    {"zeros", [](Fields&) { return Filled(0); }},
    {"eye", ReadEye, {2, 2}},
    {"dirac", ReadDirac, {3, 5}},
    {"xavier_uniform", [](Fields& param) { return XavierUniform(ReadGain(param)); }, {.min = 2}},
    {"xavier_normal", [](Fields& param) { return XavierNormal(ReadGain(param)); }, {.min = 2}},
    {"kaiming_uniform", [](Fields& p) { return ReadKaiming(p, Spread::kUniform); }, {.min = 2}},
    {"kaiming_normal", [](Fields& p) { return ReadKaiming(p, Spread::kNormal); }, {.min = 2}},
    {"orthogonal", ReadOrthogonal, {.min = 2}},
    {"sparse", ReadSparse, {2, 2}},
};

bool Draws(std::string_view function, const Json& param) {
  if (function == "uniform") return param["a"] != param["b"];
  if (function.starts_with("kaiming")) return true;
  // Every other random initializer has a `std` or a `gain`.
  return param.value("std", param.value("gain", 0.0)) > 0 && param.value("sparsity", 0.0) < 1;
}

// `role` is "weight" or "bias".
absl::Status ApplyInitializer(const Json& dict, const std::string& place, std::string_view role,
                              std::vector<VariableSpec>& variables) {
  Fields fields(dict, place);
  const InitializerKind& kind = fields.Choice("init_func", kInitializerKinds);
  fields.Ignore({"init_type"});
  Fields param(fields.Optional("param"), fields.Place("param"));
  ABSL_RETURN_IF_ERROR(fields.Finish());
  const Initializer initialize = kind.read(param);
  ABSL_RETURN_IF_ERROR(param.Finish());

  const VariableSpec* misfit = nullptr;
  bool applied = false;
  for (VariableSpec& variable : variables) {
    const std::string own_name = variable.name.substr(variable.name.rfind('.') + 1);
    if (!absl::StrContains(own_name, role)) continue;
    if (variable.shape.size() < kind.rank.min || variable.shape.size() > kind.rank.max) {
      misfit = &variable;
    } else {
      variable.initialize = initialize;
      variable.fixed = !Draws(kind.name, Settled(param));
      applied = true;
    }
  }
  if (applied || misfit == nullptr) return absl::OkStatus();
  return Invalid(place, ": ", kind.name, " cannot fill a ", role, " of shape ",
                 ShapeText(misfit->shape), ". Use another, such as normal or zeros.");
}

}  // namespace

Initializer Filled(double value) {
  return [=](const Key&, const Shape& shape) { return at::full(shape, value, at::kDouble); };
}

Initializer NormalValues(double mean, double deviation) {
  return [=](const Key& key, const Shape& shape) {
    return Normal(key, shape, mean, deviation, at::kDouble);
  };
}

Initializer XavierUniform(double gain) { return Xavier(Spread::kUniform, gain); }

Initializer XavierNormal(double gain) { return Xavier(Spread::kNormal, gain); }

Initializer WithinFan(double fan) {
  return Scaled(Spread::kUniform, [fan](const Shape&) { return 1 / std::sqrt(3 * fan); });
}

void ReadInitializers(Fields& args, std::vector<VariableSpec>& variables) {
  Fields roles(args.Optional("initializer"), args.Place("initializer"));
  for (const char* role : {"weight", "bias"}) {
    if (!roles.Has(role)) continue;
    roles.Fail(ApplyInitializer(roles.Optional(role), roles.Place(role), role, variables));
  }
  args.Fail(roles.Finish());
}

std::vector<Usage> InitializerUsages() {
  return UsagesOf(kInitializerKinds,
                  [](const InitializerKind& kind, Fields& param) { kind.read(param); });
}

}  // namespace cleave
