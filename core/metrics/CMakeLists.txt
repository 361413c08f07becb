cleave_library(metrics
  SOURCES deciles.cc gain.cc quality.cc ranking.cc
  PUBLIC cleave_nn)
