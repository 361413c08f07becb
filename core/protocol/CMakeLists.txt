set(talking align.cc batches.cc check.cc context.cc describe.cc frame_parser.cc frames.cc
            intersection.cc joining.cc link.cc matching.cc opening.cc row_names.cc sides.cc split.cc)
set(serving live_table.cc lookups.cc score_batch.cc scored_rows.cc)
set(learning absences.cc bottom.cc course.cc epochs.cc evaluation.cc keeper.cc pace.cc part.cc predict.cc
             round.cc schedule.cc scoring.cc selection.cc setup.cc start.cc step.cc supervision.cc
             timing.cc train.cc trials.cc)
set(guarding column_audit.cc crossing.cc cut_budget.cc cut_noise.cc label_audit.cc masked_sum.cc
             paillier_layout.cc paillier_leader.cc paillier_partner.cc)
cleave_library(protocol
  SOURCES ${talking} ${learning} ${serving} ${guarding} tape.cc wire.cc
  PUBLIC cleave_crypto cleave_job cleave_messages cleave_privacy
  PRIVATE absl::flat_hash_map absl::flat_hash_set)
cleave_unity_groups(cleave_protocol talking learning serving guarding)
cleave_vectorize(tape.cc)
cleave_vectorize(wire.cc)
