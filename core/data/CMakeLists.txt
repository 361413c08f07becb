# These need Arrow's headers, and the others LibTorch's.
set(reading arrow_cells.cc cells.cc chunk_builder.cc columnar.cc csv.cc csv_block.cc csv_header.cc
            names.cc options.cc reader.cc record.cc table.cc table_builder.cc text_stream.cc)
set(preparing column_type.cc dataset.cc dates.cc encoder.cc feature.cc ids.cc labels.cc
              preprocessing.cc profile.cc scaling.cc)

cleave_library(data
  SOURCES ${reading} ${preparing}
  PUBLIC cleave_nn
  PRIVATE Arrow::arrow_shared Parquet::parquet_shared absl::flat_hash_map absl::flat_hash_set)
# At -O2, GCC does not vectorise the loops over cells.
target_compile_options(cleave_data PRIVATE $<$<CONFIG:Release>:-O3>)
cleave_unity_groups(cleave_data reading preparing)
