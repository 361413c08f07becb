cleave_library(job
  SOURCES columns.cc job.cc plan.cc
  PUBLIC cleave_data)
