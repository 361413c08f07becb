cleave_library(privacy
  SOURCES accountant.cc clipping.cc error_noise.cc correlation.cc randomised_response.cc
  PUBLIC cleave_nn)
