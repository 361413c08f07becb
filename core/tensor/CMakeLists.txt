cleave_library(tensor
  SOURCES dtype.cc encoding.cc safetensors.cc tensor.cc
  PUBLIC cleave_base torch)
