cleave_library(checkpoint
  SOURCES coordinator.cc training_progress.cc
  PUBLIC cleave_link cleave_part)
