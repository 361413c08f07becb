cleave_library(party_folder
  SOURCES applications.cc audit.cc card.cc certificate.cc checkpoint_files.cc config.cc
          database.cc dataset_store.cc deployments.cc folder.cc grant.cc grant_store.cc
          job_records.cc layout.cc lookup_keys.cc named.cc peer_store.cc snapshots.cc warnings.cc
          weight_store.cc ledgers/allowances.cc ledgers/audit_chain.cc ledgers/counted_people.cc
          ledgers/erasures.cc ledgers/label_ledger.cc ledgers/lookup_quota.cc ledgers/people.cc
          ledgers/release_ledger.cc ledgers/usage_ledger.cc replica/outbox.cc
          replica/replication_status.cc
  PUBLIC cleave_messages cleave_settings cleave_tables
  PRIVATE OpenSSL::SSL PkgConfig::sodium PkgConfig::sqlite)
