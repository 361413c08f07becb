// What a daemon does when its owner asks it to lead: check a job, train a model, score with one or
// judge it.
#pragma once

#include <stop_token>
#include <string>

#include "cleave/v1/admin.pb.h"
#include "server/job_board.h"
#include "server/prediction_rows.h"

namespace cleave {

// Checks the job, its partners' cards and this party's table, then starts it in the background and
// returns its id. A job that fails those checks is never recorded.
absl::StatusOr<std::string> StartTraining(const Party& party, JobBoard& board,
                                          const v1::TrainRequest& request);

// The same checks, and each partner's of its grant and its table.
absl::StatusOr<v1::CheckJobResponse> RunCheck(const Party& party, const JobBoard& board,
                                              const v1::CheckJobRequest& request,
                                              const std::stop_token& stop);

// What `peer` has granted to this party.
absl::StatusOr<v1::Offer> FetchOffer(const Party& party, const std::string& peer,
                                     const std::stop_token& stop);

// The part of a job that is done. FAILED_PRECONDITION: it is not.
absl::StatusOr<Part> FinishedPart(const Party& party, const JobBoard& board,
                                  const std::string& job_id);

absl::StatusOr<PredictionRows> RunPrediction(const Party& party, const JobBoard& board,
                                             const v1::PredictRequest& request,
                                             const std::stop_token& stop);

absl::StatusOr<v1::EvaluateResponse> RunEvaluation(const Party& party, const JobBoard& board,
                                                   const v1::EvaluateRequest& request,
                                                   const std::stop_token& stop);

}  // namespace cleave
