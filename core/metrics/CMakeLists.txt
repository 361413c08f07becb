cleave_library(metrics
  SOURCES deciles.cc gain.cc leakage.cc quality.cc ranking.cc
  PUBLIC cleave_nn)
