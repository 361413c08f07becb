cleave_library(random
  SOURCES distributions.cc generator.cc key.cc
  PUBLIC cleave_tensor
  PRIVATE PkgConfig::sodium)
