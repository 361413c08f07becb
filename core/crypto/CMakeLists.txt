cleave_library(crypto
  SOURCES band_store.cc base_ot.cc blinder.cc block.cc ifma_montgomery.cc integers.cc
          linear_code.cc masks.cc montgomery.cc oprf.cc ot_extension.cc packing.cc
          paillier.cc paillier_sums.cc powers.cc processor.cc ristretto.cc seed_streams.cc
  PUBLIC cleave_base PkgConfig::gmp
  PRIVATE OpenSSL::Crypto PkgConfig::sodium)
cleave_vectorize(seed_streams.cc)
