set(talking align.cc batches.cc check.cc context.cc describe.cc frames.cc intersection.cc joining.cc
            link.cc matching.cc opening.cc sides.cc split.cc)
set(serving live_table.cc lookups.cc score_batch.cc scored_rows.cc)
set(learning absences.cc bottom.cc course.cc epochs.cc evaluation.cc keeper.cc pace.cc part.cc predict.cc
             round.cc schedule.cc scoring.cc selection.cc setup.cc start.cc step.cc supervision.cc
             timing.cc train.cc trials.cc)

cleave_library(protocol
  SOURCES ${talking} ${learning} ${serving} wire.cc
  PUBLIC cleave_job cleave_messages
  PRIVATE cleave_crypto absl::flat_hash_map absl::flat_hash_set)
cleave_unity_groups(cleave_protocol talking learning serving)
cleave_vectorize(wire.cc)
