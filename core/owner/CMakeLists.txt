cleave_library(owner
  SOURCES identity.cc sharing.cc trust.cc
  PUBLIC cleave_views)
