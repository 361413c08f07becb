cleave_library(owner
  SOURCES audit_head.cc erasure.cc granting.cc identity.cc receipt.cc sharing.cc trust.cc
  PUBLIC cleave_views)
