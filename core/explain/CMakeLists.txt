cleave_library(explain
  SOURCES columns.cc contributions.cc effects.cc importance.cc shapley.cc
  PUBLIC cleave_link cleave_part)
