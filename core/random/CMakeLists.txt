cleave_library(random
  SOURCES distributions.cc generator.cc
  PUBLIC cleave_tensor
  PRIVATE PkgConfig::sodium)
