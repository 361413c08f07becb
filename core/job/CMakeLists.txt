cleave_library(job
  SOURCES assignment.cc cautions.cc columns.cc encryption.cc exchange.cc fate_import.cc job.cc
          judging.cc party_block.cc plan.cc protection.cc
  PUBLIC cleave_data cleave_metrics
  PRIVATE absl::flat_hash_map)
