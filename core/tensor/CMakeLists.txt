cleave_library(tensor
  SOURCES allocator.cc classes.cc convert.cc device.cc dtype.cc encoding.cc kernels.cc ops.cc
          probe.cc product.cc safetensors.cc tensor.cc value.cc variable.cc
  PUBLIC cleave_base torch
  # at::parallel_for is serial without it.
  PRIVATE OpenMP::OpenMP_CXX)
cleave_vectorize(kernels.cc)
