// Multiplies plain (float32, contiguous, CPU) matrices with the oneDNN kernels in LibTorch. oneDNN
// chooses its kernels by instruction set. MKL, which at::mm calls, chooses by vendor, and leaves
// AVX-512 unused on AMD's processors.
#pragma once

#include "core/tensor/tensor.h"

namespace cleave {

enum class Transposed : uint8_t { kNeither, kLeft, kRight };

// Neither matrix may be empty. A large product uses the calling thread's compute threads, and its
// result is bit-identical for any number of threads. `enum` keeps the function Transposed, of
// core/channel/paillier_layout.h, from hiding the type.
at::Tensor Product(const at::Tensor& left, const at::Tensor& right, enum Transposed transposed);

}  // namespace cleave
