#include "client/simulation/simulation.h"
#include "client/tensor_commands/runs.h"
#include "core/views/findings.h"
#include "core/views/leakage.h"

namespace cleave {

absl::Status RunSimulate(const Globals& globals, const SimulateOptions& options) {
  Simulation simulation = {.job_file = options.job_file, .out = options.out};
  ABSL_ASSIGN_OR_RETURN(simulation.job, ReadJobFile(options.job_file));
  ABSL_ASSIGN_OR_RETURN(simulation.tables, PartyTables::From(options.tables));
  ABSL_ASSIGN_OR_RETURN(simulation.weights, ByParty("--weights", "PARTY=FILE", options.weights));

  ABSL_ASSIGN_OR_RETURN(const SimulationResult result, Simulate(simulation));
  std::string results;
  for (const std::string& text : {ResultsText(result.job), LeakageLine(result.job)}) {
    if (!text.empty()) absl::StrAppend(&results, text, "\n");
  }
  globals.Print(absl::StrCat(results, "Output: ", options.out,
                             " (report.html, metrics.json, predictions.csv, weights/, parties/)"),
                JobJson(result.job));
  return absl::OkStatus();
}

}  // namespace cleave
