// Initial values for variables: PyTorch's defaults, and FATE's `initializer` key, which names the
// functions of torch.nn.init.
#pragma once

#include <vector>

#include "core/nn/layer.h"
#include "core/nn/usage.h"

namespace cleave {

Initializer Filled(double value);
Initializer NormalValues(double mean, double deviation);
Initializer XavierUniform(double gain = 1);
Initializer XavierNormal(double gain = 1);

// Uniform within 1/sqrt(`fan`): PyTorch's default for linear, convolution and recurrent layers.
Initializer WithinFan(double fan);

// Reads the `initializer` of a layer's `args`, and sets it on the weights and biases among
// `variables`.
void ReadInitializers(Fields& args, std::vector<VariableSpec>& variables);

std::vector<Usage> InitializerUsages();

}  // namespace cleave
