cleave_library(crypto
  SOURCES blinder.cc integers.cc masks.cc packing.cc paillier.cc powers.cc
  PUBLIC cleave_base PkgConfig::gmp
  PRIVATE OpenSSL::Crypto PkgConfig::sodium)
