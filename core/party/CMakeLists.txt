cleave_library(party
  SOURCES alignment_store.cc applications.cc audit.cc card.cc certificate.cc checkpoint_files.cc
          config.cc database.cc deployments.cc job_store.cc party.cc policy.cc registry.cc
          served_table.cc
  PUBLIC cleave_protocol
  PRIVATE OpenSSL::Crypto PkgConfig::sqlite)
