cleave_library(privacy
  SOURCES accountant.cc clipping.cc correlation.cc gradient_noise.cc randomised_response.cc
  PUBLIC cleave_nn)
