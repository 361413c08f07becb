// Products of plain matrices, on the oneDNN kernels within LibTorch. Those are chosen by
// instruction set. MKL, which at::mm calls, chooses by vendor, and leaves AVX-512 unused on AMD's
// processors.
#pragma once

#include "core/tensor/tensor.h"

namespace cleave {

enum class Transposed : uint8_t { kNeither, kLeft, kRight };

// Neither matrix is empty. A large product uses the calling thread's compute threads, and gives the
// same bits with any number of them.
at::Tensor Product(const at::Tensor& left, const at::Tensor& right, Transposed transposed);

}  // namespace cleave
