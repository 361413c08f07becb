cleave_library(views
  SOURCES audit.cc dataset_listing.cc deployment.cc diagnosis.cc drift.cc evaluation.cc findings.cc
          grant.cc importances.cc job.cc leakage.cc model_warnings.cc offer.cc predictions_csv.cc
          profile.cc protections.cc review.cc rows.cc scores.cc usage.cc
  PUBLIC cleave_party_folder)
