#include "core/random/distributions.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>
#include <vector>

#include "ATen/ExpandUtils.h"
#include "ATen/ops/_standard_gamma.h"
#include "ATen/ops/binomial.h"
#include "ATen/ops/cat.h"
#include "ATen/ops/empty.h"
#include "ATen/ops/full_like.h"
#include "ATen/ops/special_ndtri.h"
#include "absl/numeric/int128.h"
#include "c10/util/accumulate.h"

#include "core/base/status.h"
#include "core/random/generator.h"
#include "core/tensor/device.h"
#include "core/tensor/dtype.h"

namespace cleave {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Turns each word of the key's random stream into an element.
template <typename Word, typename Element, typename Convert>
at::Tensor FromWords(const Key& key, at::IntArrayRef shape, const Convert& convert) {
  at::Tensor values = at::empty(shape, c10::CppTypeToScalarType<Element>::value);
  std::vector<Word> words(values.numel());
  key.Fill(std::as_writable_bytes(std::span(words)));
  std::ranges::transform(words, values.data_ptr<Element>(), convert);
  return values;
}

// float64 values strictly between 0 and 1.
at::Tensor UnitDraws(const Key& key, at::IntArrayRef shape) {
  return FromWords<uint64_t, double>(
      key, shape, [](uint64_t word) { return (static_cast<double>(word >> 12) + 0.5) * 0x1p-52; });
}

// Checks the arguments of one call, and keeps the first mistake.
class Draw {
 public:
  Draw(std::string_view name, at::IntArrayRef shape) : name_(name), shape_(shape) {
    Require(std::ranges::all_of(shape, IsKnown), "a size is negative");
  }

  // As float64, in the shape that is drawn.
  at::Tensor Take(std::string_view what, const Parameter& parameter) {
    Require(parameter.values.isfinite().all(), absl::StrCat(what, " is not finite"));
    Require(at::is_expandable_to(parameter.values.sizes(), shape_),
            absl::StrCat(what, " has shape ", ShapeText(parameter.values.sizes()),
                         ", which does not broadcast to ", ShapeText(shape_)));
    if (!status_.ok()) return at::scalar_tensor(1, at::kDouble);
    return parameter.values.to(at::kDouble).expand(shape_);
  }

  void Require(bool holds, std::string_view mistake) {
    if (!holds) status_.Update(Invalid(name_, ": ", mistake, "."));
  }
  void Require(const at::Tensor& holds, std::string_view mistake) {
    Require(holds.all().is_nonzero(), mistake);
  }

  // For a continuous distribution.
  absl::Status Ready(c10::ScalarType dtype) {
    Require(c10::isFloatingType(dtype) && !c10::isFloat8Type(dtype),
            absl::StrCat("it gives float16, bfloat16, float32 or float64, not ", DtypeName(dtype)));
    return status_;
  }

  // For a discrete distribution, whose values lie between the two bounds.
  absl::Status Ready(c10::ScalarType dtype, const at::Tensor& least, const at::Tensor& most) {
    const auto survives = [&](const at::Tensor& x) {
      return x.to(dtype).to(x.scalar_type()).eq(x);
    };
    for (const at::Tensor& bound : {least, most}) {
      Require(survives(bound), absl::StrCat("its values do not fit in ", DtypeName(dtype)));
    }
    return status_;
  }

  const absl::Status& status() const { return status_; }

 private:
  std::string_view name_;
  at::IntArrayRef shape_;
  absl::Status status_;
};

at::Tensor Deliver(const at::Tensor& values, c10::ScalarType dtype) {
  return values.to(Widened(dtype)).to(CurrentDevice());
}

// Rounds to `dtype`, then moves any value that rounding took outside `low` to `high` back inside.
at::Tensor RoundWithin(const at::Tensor& values, const at::Tensor& low, const at::Tensor& high,
                       c10::ScalarType dtype) {
  at::Tensor rounded = values.to(dtype);
  rounded = rounded.nextafter(at::full_like(rounded, -kInfinity))
                .where(rounded.to(at::kDouble).gt(high), rounded);
  return rounded.nextafter(at::full_like(rounded, kInfinity))
      .where(rounded.to(at::kDouble).lt(low), rounded);
}

// Draws for a small alpha underflow, so they are derived from draws for alpha + 1, as logarithms.
at::Tensor LogGammaDraws(const Key& key, const at::Tensor& alpha) {
  const at::Tensor larger = at::_standard_gamma(alpha.add(1), GeneratorOf(key.Fold("gamma")));
  return larger.log().add(UnitDraws(key, alpha.sizes()).log().div(alpha));
}

}  // namespace

absl::StatusOr<at::Tensor> Uniform(const Key& key, at::IntArrayRef shape, const Parameter& low,
                                   const Parameter& high, c10::ScalarType dtype) {
  Draw draw("Uniform", shape);
  const at::Tensor from = draw.Take("low", low);
  const at::Tensor to = draw.Take("high", high);
  draw.Require(from.le(to), "low is above high");
  ABSL_RETURN_IF_ERROR(draw.Ready(dtype));
  return Deliver(RoundWithin(from.lerp(to, UnitDraws(key, shape)), from, to.nextafter(from), dtype),
                 dtype);
}

absl::StatusOr<at::Tensor> RandInt(const Key& key, at::IntArrayRef shape, const Parameter& low,
                                   const Parameter& high, c10::ScalarType dtype) {
  Draw draw("RandInt", shape);
  draw.Require(draw.Take("low", low).frac().eq(0), "low is not a whole number");
  draw.Require(draw.Take("high", high).frac().eq(0), "high is not a whole number");
  ABSL_RETURN_IF_ERROR(draw.status());
  const at::Tensor from = low.values.to(at::kLong);
  const at::Tensor to = high.values.to(at::kLong);
  draw.Require(from.lt(to), "high is not above low");
  ABSL_RETURN_IF_ERROR(draw.Ready(dtype, from, to.sub(1)));
  const at::Tensor spans = to.sub(from).expand(shape).contiguous();
  const int64_t* span = spans.data_ptr<int64_t>();
  const at::Tensor offsets = FromWords<uint64_t, int64_t>(key, shape, [&](uint64_t word) {
    return absl::Uint128High64(absl::uint128(word) * static_cast<uint64_t>(*span++));
  });
  return Deliver(offsets.add(from), dtype);
}

absl::StatusOr<at::Tensor> Normal(const Key& key, at::IntArrayRef shape, const Parameter& mean,
                                  const Parameter& deviation, c10::ScalarType dtype) {
  Draw draw("Normal", shape);
  const at::Tensor centre = draw.Take("mean", mean);
  const at::Tensor scale = draw.Take("deviation", deviation);
  draw.Require(scale.ge(0), "deviation is negative");
  ABSL_RETURN_IF_ERROR(draw.Ready(dtype));
  return Deliver(centre.addcmul(scale, at::special_ndtri(UnitDraws(key, shape))), dtype);
}

absl::StatusOr<at::Tensor> TruncatedNormal(const Key& key, at::IntArrayRef shape,
                                           const Parameter& mean, const Parameter& deviation,
                                           c10::ScalarType dtype) {
  Draw draw("TruncatedNormal", shape);
  const at::Tensor centre = draw.Take("mean", mean);
  const at::Tensor scale = draw.Take("deviation", deviation);
  draw.Require(scale.ge(0), "deviation is negative");
  ABSL_RETURN_IF_ERROR(draw.Ready(dtype));
  const double tail = std::erfc(std::numbers::sqrt2) / 2;
  const at::Tensor unit = at::special_ndtri(UnitDraws(key, shape).mul(1 - 2 * tail).add(tail));
  const at::Tensor high = centre.add(scale, 2);
  const at::Tensor values =
      RoundWithin(centre.addcmul(scale, unit), centre.sub(scale, 2), high, dtype);
  draw.Require(values.to(at::kDouble).le(high),
               absl::StrCat("no ", DtypeName(dtype), " is within two deviations of the mean"));
  ABSL_RETURN_IF_ERROR(draw.status());
  return Deliver(values, dtype);
}

absl::StatusOr<at::Tensor> Gamma(const Key& key, at::IntArrayRef shape, const Parameter& alpha,
                                 c10::ScalarType dtype) {
  Draw draw("Gamma", shape);
  const at::Tensor concentration = draw.Take("alpha", alpha);
  draw.Require(concentration.gt(0), "alpha is not above 0");
  ABSL_RETURN_IF_ERROR(draw.Ready(dtype));
  return Deliver(LogGammaDraws(key, concentration).exp(), dtype);
}

absl::StatusOr<at::Tensor> Beta(const Key& key, at::IntArrayRef shape, const Parameter& alpha,
                                const Parameter& beta, c10::ScalarType dtype) {
  Draw draw("Beta", shape);
  const at::Tensor first = draw.Take("alpha", alpha);
  const at::Tensor second = draw.Take("beta", beta);
  draw.Require(first.minimum(second).gt(0), "alpha or beta is not above 0");
  ABSL_RETURN_IF_ERROR(draw.Ready(dtype));
  return Deliver(
      LogGammaDraws(key.Fold(0), first).sub(LogGammaDraws(key.Fold(1), second)).sigmoid(), dtype);
}

absl::StatusOr<at::Tensor> Binomial(const Key& key, at::IntArrayRef shape, const Parameter& counts,
                                    const Parameter& probabilities, c10::ScalarType dtype) {
  Draw draw("Binomial", shape);
  const at::Tensor trials = draw.Take("counts", counts);
  const at::Tensor chance = draw.Take("probabilities", probabilities);
  draw.Require(trials.eq(trials.abs().trunc()), "counts is not a whole number of at least 0");
  draw.Require(chance.eq(chance.clamp(0, 1)), "probabilities is not from 0 to 1");
  ABSL_RETURN_IF_ERROR(draw.Ready(dtype, trials, trials));
  return Deliver(at::binomial(trials.contiguous(), chance.contiguous(), GeneratorOf(key)), dtype);
}

absl::StatusOr<at::Tensor> Categorical(const Key& key, const at::Tensor& logits, int64_t samples,
                                       c10::ScalarType dtype) {
  if (logits.dim() == 0 || logits.numel() == 0 || samples < 1) {
    return Invalid("Categorical: it needs logits of at least one class, and at least one sample.");
  }
  Shape shape = logits.sizes().vec();
  const int64_t classes = std::exchange(shape.back(), samples);
  Draw draw("Categorical", shape);
  const at::Tensor chances = logits.detach().cpu().to(at::kDouble).softmax(-1);
  draw.Require(chances.isfinite(), "a row of logits has a NaN or +inf, or only -inf");
  const at::Tensor last = at::scalar_tensor(classes - 1, at::kLong);
  ABSL_RETURN_IF_ERROR(draw.Ready(dtype, last, last));
  return Deliver(
      chances.reshape({-1, classes}).multinomial(samples, true, GeneratorOf(key)).view(shape),
      dtype);
}

absl::StatusOr<at::Tensor> Shuffle(const Key& key, const at::Tensor& x, int64_t axis) {
  if (axis < -x.dim() || axis >= x.dim()) {
    return Invalid("Shuffle: the shape ", ShapeText(x.sizes()), " has no axis ", axis, ".");
  }
  if (axis < 0) axis += x.dim();
  Shape shape = x.sizes().vec();
  std::fill(shape.begin() + axis + 1, shape.end(), 1);
  return x.gather(axis, UnitDraws(key, shape).argsort(axis).to(x.device()).expand_as(x));
}

at::Tensor NormalRows(std::span<const Key> keys, int64_t width) {
  std::vector<at::Tensor> rows(keys.size());
  std::ranges::transform(keys, rows.begin(),
                         [&](const Key& key) { return UnitDraws(key, {1, width}); });
  return at::special_ndtri(at::cat(rows));
}

at::Tensor KeepMask(const Key& key, at::IntArrayRef shape, double rate, c10::Device device) {
  const int64_t size = c10::multiply_integers(shape);
  return KeepMaskSlice(key, size, rate, 0, 0, size).view(shape).to(device);
}

at::Tensor KeepMaskSlice(const Key& key, at::IntArrayRef shape, double rate, int64_t axis,
                         int64_t first, int64_t count) {
  constexpr int64_t kBlockWords = Key::kBlockBytes / sizeof(uint32_t);
  const auto least = static_cast<uint64_t>(rate * 0x1p32);
  const int64_t inner = c10::multiply_integers(shape.slice(axis + 1));
  Shape sliced = shape.vec();
  sliced[axis] = count;
  at::Tensor mask = at::empty(sliced, at::kBool);
  bool* out = mask.data_ptr<bool>();
  // Few enough to stay in the processor's cache.
  std::array<uint32_t, 256 * kBlockWords> words;
  for (int64_t outer = 0; outer < c10::multiply_integers(shape.slice(0, axis)); ++outer) {
    int64_t next = (outer * shape[axis] + first) * inner;
    for (const int64_t end = next + count * inner; next < end;) {
      const int64_t skipped = next % kBlockWords;
      const int64_t size = std::min(end - next, std::ssize(words) - skipped);
      key.Fill(std::as_writable_bytes(std::span(words).first(skipped + size)), 0,
               next / kBlockWords);
      out =
          std::ranges::transform(std::span(words).subspan(skipped, size), out, [=](uint32_t word) {
            return word >= least;
          }).out;
      next += size;
    }
  }
  return mask;
}

at::Tensor DropByMask(const at::Tensor& x, const at::Tensor& mask, double rate) {
  const at::Tensor kept = x.mul(mask);
  return rate == 1 ? kept : kept.div(1 - rate);
}

absl::StatusOr<at::Tensor> Dropout(const Key& key, const at::Tensor& x, double rate,
                                   at::IntArrayRef noise_shape) {
  if (std::isnan(rate) || rate < 0 || rate > 1) return Invalid("Dropout: rate is not from 0 to 1.");
  Shape shape = (noise_shape.empty() ? x.sizes() : noise_shape).vec();
  for (int64_t back = 1; back <= std::min<int64_t>(std::ssize(shape), x.dim()); ++back) {
    if (shape.end()[-back] == kUnknown) shape.end()[-back] = x.size(-back);
  }
  if (!at::is_expandable_to(shape, x.sizes())) {
    return Invalid("Dropout: the noise shape ", ShapeText(noise_shape), " does not broadcast to ",
                   ShapeText(x.sizes()), ".");
  }
  return rate == 0 ? x : DropByMask(x, KeepMask(key, shape, rate, x.device()), rate);
}

}  // namespace cleave
