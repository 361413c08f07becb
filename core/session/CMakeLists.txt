cleave_library(session
  SOURCES admission.cc describe.cc failure.cc handshake.cc model_admission.cc peer_signer.cc
  PUBLIC cleave_link cleave_party_folder)
