cleave_library(data
  SOURCES cells.cc csv.cc dataset.cc labels.cc preprocessing.cc table.cc
  PUBLIC cleave_nn
  PRIVATE Arrow::arrow_shared absl::flat_hash_map)
