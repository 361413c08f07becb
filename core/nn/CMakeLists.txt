set(layers activations arguments attention containers convolution dropout embedding linear
           normalization pad picking pool recurrent reshaping)
list(TRANSFORM layers REPLACE "(.+)" "layers/\\1.cc")
set(planning direct_losses.cc exposure.cc forms.cc initializers.cc layer.cc loss.cc lr_schedule.cc
             merge.cc network.cc optimizer.cc reference.cc registry.cc summary.cc targets.cc task.cc
             updater.cc)
# These need LibTorch's largest headers.
set(running blob.cc converter.cc dense_chain.cc model.cc pass.cc precision.cc wrapped_module.cc)

cleave_library(nn SOURCES ${layers} ${planning} ${running} PUBLIC cleave_random)
cleave_unity_groups(cleave_nn layers planning running)
