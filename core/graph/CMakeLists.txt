cleave_library(graph
  SOURCES canvas.cc job_graph.cc job_table.cc network_graph.cc render.cc trace.cc
  PUBLIC cleave_job
  PRIVATE PkgConfig::gvc)
