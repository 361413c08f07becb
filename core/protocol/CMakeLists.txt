cleave_library(protocol
  SOURCES align.cc check.cc context.cc describe.cc frames.cc link.cc opening.cc part.cc predict.cc schedule.cc
          scoring.cc setup.cc start.cc step.cc train.cc
  PUBLIC cleave_job cleave_metrics cleave_messages
  PRIVATE cleave_crypto absl::flat_hash_map)
