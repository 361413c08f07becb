# Reading tables needs no LibTorch. preprocess/, which does, is a target of its own.
cleave_library(tables
  SOURCES cells.cc column_type.cc dataset.cc dates.cc identifiers.cc ids.cc names.cc options.cc
          profile.cc record.cc table.cc formats/arrow_cells.cc formats/chunk_builder.cc
          formats/columnar.cc formats/csv.cc formats/csv_block.cc formats/csv_header.cc
          formats/table_builder.cc formats/text_stream.cc sources/reader.cc
  PUBLIC cleave_base
  PRIVATE Arrow::arrow_shared Parquet::parquet_shared absl::flat_hash_map absl::flat_hash_set)
# At -O2, GCC does not vectorise the loops over cells.
target_compile_options(cleave_tables PRIVATE $<$<CONFIG:Release>:-O3>)
