cleave_library(nn
  SOURCES activations.cc blob.cc dropout.cc layer.cc linear.cc loss.cc merge.cc model.cc network.cc
          normalization.cc optimizer.cc task.cc
  PUBLIC cleave_random)
