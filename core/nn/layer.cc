#include "core/nn/layer.h"

#include "ATen/ops/full.h"
#include "absl/strings/str_cat.h"

#include "core/base/limits.h"

namespace cleave {

int64_t InferredSize(Fields& args, std::string_view key, int64_t actual) {
  const int64_t size = args.Int(key, {1, kMaxElements}, actual);
  if (actual != kUnknown && size != actual) {
    args.Fail("", absl::StrCat(args.Text("layer"), " has ", key, " ", size,
                               ", but what comes before it gives ", actual, ". Leave ", key,
                               " out to have it inferred."));
  }
  return size;
}

std::function<at::Tensor(const Key&, const Shape&)> Filled(double value, c10::ScalarType dtype) {
  return [=](const Key&, const Shape& shape) { return at::full(shape, value, dtype); };
}

}  // namespace cleave
