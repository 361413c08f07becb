cleave_library(metrics
  SOURCES quality.cc
  PUBLIC cleave_nn)
