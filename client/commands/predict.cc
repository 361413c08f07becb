#include <algorithm>
#include <memory>

#include "client/commands/command.h"
#include "client/predictions_csv.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/base/unicode.h"

namespace cleave {
namespace {

struct PredictOptions {
  std::vector<std::string> datasets;
  std::string output;
  PredictionsFormat format;
};

absl::Status RunPredict(const Globals& globals, const PredictOptions& options, const Admin& admin,
                        const std::string& job_id) {
  v1::PredictRequest request;
  request.set_job_id(Printable(job_id));
  ABSL_ASSIGN_OR_RETURN(const auto datasets, ByParty("--dataset", "PARTY=NAME", options.datasets));
  for (const auto& [party, name] : datasets) (*request.mutable_datasets())[party] = Printable(name);
  ABSL_ASSIGN_OR_RETURN(const v1::PredictResponse predictions, admin.Predict(request));
  ABSL_RETURN_IF_ERROR(
      WriteFile(options.output, PredictionsCsv(predictions, options.format), Readers::kAnyone));

  const int64_t rows = predictions.rows_size();
  const int64_t scored =
      std::ranges::count(predictions.rows(), v1::ROW_STATUS_OK, &v1::Prediction::status);
  globals.PrintWritten(
      absl::StrCat("Scored ", WithCommas(scored), " of ", Counted(rows, "row"), " (",
                   WithCommas(rows - scored), " unmatched) into ", options.output, "."),
      {{"file", options.output}, {"rows", rows}, {"ok", scored}, {"unmatched", rows - scored}});
  return absl::OkStatus();
}

}  // namespace

Command PredictCommand(CLI::App& parent, const Globals& globals) {
  const auto options = std::make_shared<PredictOptions>();
  Command command = JobCommand(parent, globals, "predict",
                               "Score every row of the leader's table with a job's model",
                               [&globals, options](const Admin& admin, const std::string& id) {
                                 return RunPredict(globals, *options, admin, id);
                               });
  command.app
      ->add_option("--dataset", options->datasets,
                   "The table for a party to use (default: the one that it trained on)")
      ->type_name("PARTY=NAME");
  command.app->add_option("-o,--out", options->output, "The CSV file to write")
      ->type_name("FILE")
      ->required();
  command.app->add_flag("--for-spreadsheet", options->format.for_spreadsheet,
                        "Put ' before ids and classes that a spreadsheet would run as formulas");
  return command;
}

}  // namespace cleave
