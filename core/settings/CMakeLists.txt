cleave_library(settings
  SOURCES protection.cc
  PUBLIC cleave_base)
