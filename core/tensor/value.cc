#include "core/tensor/value.h"

#include <algorithm>
#include <optional>

#include "ATen/ops/arange.h"
#include "ATen/ops/full.h"

#include "core/base/fields.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/base/unicode.h"
#include "core/tensor/dtype.h"

namespace cleave {
namespace {

class Conformer {
 public:
  explicit Conformer(c10::Device device) : device_(device) {}

  absl::StatusOr<Value> Tree(const Value& value, const Spec& spec, const std::string& place) {
    if (value.items.size() != spec.items.size() ||
        (!value.names.empty() && value.names.size() != spec.names.size())) {
      return Invalid(place, ": expected ", SpecText(spec), ", but found ",
                     value.items.empty() ? "one tensor" : Counted(std::ssize(value.items), "item"),
                     value.names.empty() ? "." : " with names.");
    }
    if (spec.items.empty()) return At(place, Leaf(value, spec));
    Value conformed = {.names = spec.names};
    for (size_t i = 0; i < spec.items.size(); ++i) {
      const size_t given =
          value.names.empty() ? i
                              : std::ranges::find(value.names, spec.names[i]) - value.names.begin();
      if (given == value.items.size()) {
        return Invalid(place, ": ", Quoted(spec.names[i]), " is missing from its names.");
      }
      ABSL_ASSIGN_OR_RETURN(conformed.items.emplace_back(),
                            Tree(value.items[given], spec.items[i], Indexed(place, given)));
    }
    return conformed;
  }

 private:
  bool Fits(at::IntArrayRef sizes, const Shape& shape) {
    return std::ranges::equal(sizes, shape, [&](int64_t size, int64_t planned) {
      if (planned == kBatch && !rows_) rows_ = size;
      return size > 0 && (planned == kBatch ? size == rows_ : size == planned || !IsKnown(planned));
    });
  }

  absl::StatusOr<Value> Leaf(const Value& value, const Spec& spec) {
    const at::Tensor& x = value.tensor;
    if (!x.defined()) return Invalid("expected ", SpecText(spec), ", but found no tensor.");
    if (!Fits(x.sizes(), spec.shape) ||
        (x.is_floating_point() && !c10::isFloatingType(spec.dtype))) {
      return Invalid("expected ", SpecText(spec), ", but found ",
                     SpecText({x.sizes().vec(), x.scalar_type()}),
                     ". N counts the rows, and is the same in every tensor.");
    }
    Value conformed = {x.to(device_, spec.dtype)};
    const std::optional<int64_t> axis = AxisOf(kSteps, spec.shape);
    if (!axis) {
      if (!value.lengths.defined()) return conformed;
      return Invalid("it has lengths, but ", SpecText(spec), " has no kSteps axis. Plan with one.");
    }

    const int64_t rows = rows_.value_or(0);
    const int64_t steps = x.size(*axis);
    const at::Tensor lengths =
        value.lengths.defined() ? value.lengths.cpu() : at::full({rows}, steps, at::kLong);
    if (lengths.is_floating_point() || lengths.sizes() != Shape{rows} ||
        lengths.min().item<int64_t>() < 1 || lengths.max().item<int64_t>() > steps) {
      return Invalid("expected ", Counted(rows, "length"), ", whole numbers from 1 to ", steps,
                     ".");
    }
    conformed = {conformed.tensor.narrow(*axis, 0, lengths.max().item<int64_t>()),
                 lengths.to(at::kLong)};
    ZeroPadding(spec.shape, conformed);
    return conformed;
  }

  c10::Device device_;
  std::optional<int64_t> rows_;
};

}  // namespace

std::string SpecText(const Spec& spec) {
  if (spec.items.empty()) {
    if (spec.shape.empty()) return "?";
    if (spec.dtype == at::kFloat) return ShapeText(spec.shape);
    return absl::StrCat(ShapeText(spec.shape), " ", DtypeName(spec.dtype));
  }
  std::string text = "(";
  for (size_t i = 0; i < spec.items.size(); ++i) {
    absl::StrAppend(&text, i == 0 ? "" : ", ",
                    spec.names.empty() ? "" : Printable(spec.names[i]) + ": ",
                    SpecText(spec.items[i]));
  }
  return text + ")";
}

double RowElements(const Spec& spec) {
  double elements = 0;
  for (const Spec* leaf : Leaves(spec)) elements += KnownElements(leaf->shape);
  return elements;
}

bool HasUnknown(const Spec& spec) {
  return std::ranges::any_of(Leaves(spec), [](const Spec* leaf) {
    return leaf->shape.empty() || AxisOf(kUnknown, leaf->shape).has_value();
  });
}

Spec WithSteps(Spec spec, int64_t steps) {
  for (Spec* leaf : Leaves(spec)) std::ranges::replace(leaf->shape, kSteps, steps);
  return spec;
}

absl::StatusOr<Value> Conform(const Value& value, const Spec& spec, c10::Device device) {
  return Conformer(device).Tree(value, spec, "input");
}

void ZeroPadding(const Shape& shape, Value& x) {
  x.tensor = x.tensor.masked_fill(StepMask(x, shape).logical_not(), 0);
}

at::Tensor StepMask(const Value& x, const Shape& shape) {
  const auto along = [&](int64_t axis, const at::Tensor& values) {
    Shape sizes(shape.size(), 1);
    sizes[axis] = -1;
    return values.view(sizes);
  };
  const int64_t axis = AxisOf(kSteps, shape).value();
  return along(axis, at::arange(x.tensor.size(axis), at::kLong))
      .lt(along(AxisOf(kBatch, shape).value(), x.lengths))
      .to(x.tensor.device());
}

}  // namespace cleave
