cleave_library(job
  SOURCES columns.cc fate_import.cc job.cc plan.cc
  PUBLIC cleave_data)
