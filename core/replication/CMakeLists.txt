cleave_library(replication
  SOURCES followed_tables.cc primary.cc quota_shares.cc replica.cc replica_models.cc replicas.cc
  PUBLIC cleave_party_folder)
