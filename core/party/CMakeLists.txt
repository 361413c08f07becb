cleave_library(party
  SOURCES alignment_store.cc audit.cc card.cc certificate.cc checkpoint_files.cc
          config.cc database.cc job_store.cc
          party.cc policy.cc registry.cc
  PUBLIC cleave_protocol
  PRIVATE OpenSSL::Crypto PkgConfig::sqlite)
