cleave_library(channel
  SOURCES channel.cc cut_channel.cc cut_noise.cc lookup_channel.cc masked_channel.cc masked_sum.cc
          paillier_channel.cc paillier_layout.cc paillier_leader.cc paillier_partner.cc
  PUBLIC cleave_crypto cleave_explain cleave_session)
