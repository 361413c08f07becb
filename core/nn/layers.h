// The factories behind the table of layers in network.cc. Each is a LayerFactory.
#pragma once

#include "core/nn/layer.h"

namespace cleave {

Layer MakeLinear(Fields& args, const Shape& input);
Layer MakeDropout(Fields& args, const Shape& input);
Layer MakeBatchNorm1d(Fields& args, const Shape& input);

Layer MakeElu(Fields& args, const Shape& input);
Layer MakeGelu(Fields& args, const Shape& input);
Layer MakeIdentity(Fields& args, const Shape& input);
Layer MakeLeakyRelu(Fields& args, const Shape& input);
Layer MakeLogSoftmax(Fields& args, const Shape& input);
Layer MakeRelu(Fields& args, const Shape& input);
Layer MakeSelu(Fields& args, const Shape& input);
Layer MakeSigmoid(Fields& args, const Shape& input);
Layer MakeSilu(Fields& args, const Shape& input);
Layer MakeSoftmax(Fields& args, const Shape& input);
Layer MakeSoftplus(Fields& args, const Shape& input);
Layer MakeTanh(Fields& args, const Shape& input);

}  // namespace cleave
