cleave_library(train
  SOURCES absences.cc averaging.cc bottom_runner.cc check.cc context.cc epochs.cc findings.cc fit.cc
          inference.cc matching.cc pipeline.cc schedule.cc selection.cc setup.cc source_table.cc step.cc
          supervision.cc timing.cc train.cc leakage/column_leakage.cc leakage/cut_budget.cc leakage/estimate.cc
          leakage/label_leakage.cc leakage/samples.cc leakage/target_leakage.cc sealed/sealed_fit.cc
          split/row_names.cc split/saved_split.cc split/split.cc split/split_exchange.cc
          trials/comparison.cc trials/trial_reporter.cc trials/trials.cc
  PUBLIC cleave_align cleave_channel cleave_checkpoint cleave_scorecard
  PRIVATE absl::flat_hash_map absl::flat_hash_set)
cleave_vectorize(leakage/samples.cc)
