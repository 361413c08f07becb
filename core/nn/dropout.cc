#include "core/nn/layers.h"
#include "core/random/distributions.h"

namespace cleave {

Layer MakeDropout(Fields& args, const Shape& input) {
  const double rate = args.Number("p", {0, 1}, 0.5);
  args.Ignore({"inplace"});
  return {input, [rate](const at::Tensor& x, const LayerCall& call) {
            return call.training() ? Dropout(*call.key, x, rate) : x;
          }};
}

}  // namespace cleave
