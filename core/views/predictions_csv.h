// Predictions as a CSV file: id, status, [split,] prediction, the scores, and any reasons.
#pragma once

#include <string>

#include "cleave/v1/admin.pb.h"

namespace cleave {

struct PredictionsFormat {
  bool with_split = false;
  // Puts an apostrophe before text that a spreadsheet would run as a formula. That changes ids, so
  // it is off unless asked for.
  bool for_spreadsheet = false;
  // The number of reasons that were asked for. Each gets a name and an effect.
  int reasons = 0;
};

std::string PredictionsCsv(const v1::PredictResponse& predictions, PredictionsFormat format);

}  // namespace cleave
