set(layers activations arguments attention containers convolution dropout embedding linear
           normalization pad picking pool recurrent reshaping)
list(TRANSFORM layers REPLACE "(.+)" "layers/\\1.cc")
set(planning batch_share.cc exposure.cc forms.cc initializers.cc layer.cc merge.cc network.cc reference.cc
             registry.cc summary.cc task.cc losses/direct_losses.cc losses/loss.cc
             losses/targets.cc optimizers/lr_schedule.cc optimizers/optimizer.cc
             optimizers/updater.cc)
# These need LibTorch's largest headers.
set(running blob.cc converter.cc dense_chain.cc model.cc pass.cc precision.cc wrapped_module.cc)

cleave_library(nn
  SOURCES ${layers} ${planning} ${running} ramps.cc
  PUBLIC cleave_random cleave_settings)
cleave_unity_groups(cleave_nn layers planning running)
cleave_vectorize(ramps.cc)
