cleave_library(align
  SOURCES align.cc alignment_store.cc ecdh_psi.cc
  PUBLIC cleave_crypto cleave_link cleave_party_folder
  PRIVATE absl::flat_hash_map absl::flat_hash_set)
