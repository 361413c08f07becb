cleave_library(random
  SOURCES distributions.cc key.cc
  PUBLIC cleave_tensor
  PRIVATE PkgConfig::sodium)
