cleave_library(crypto
  SOURCES blinder.cc
  PUBLIC cleave_base
  PRIVATE PkgConfig::sodium)
