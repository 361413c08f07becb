cleave_library(metrics
  SOURCES calibration.cc deciles.cc gain.cc leakage.cc quality.cc ranking.cc
  PUBLIC cleave_nn)
