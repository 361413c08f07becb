cleave_library(tensor
  SOURCES convert.cc device.cc dtype.cc encoding.cc ops.cc probe.cc safetensors.cc tensor.cc
          value.cc variable.cc
  PUBLIC cleave_base torch)
