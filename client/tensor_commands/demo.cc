#include "absl/strings/str_format.h"

#include "client/console.h"
#include "client/simulation/simulation.h"
#include "client/tensor_commands/demo_consoles.h"
#include "client/tensor_commands/runs.h"
#include "core/base/program_folder.h"
#include "core/base/text.h"

namespace cleave {

absl::Status RunDemo(const Globals& globals, const DemoOptions& options) {
  const Path example = ProgramFolder().parent_path() / "share" / "cleave" / "credit";
  Simulation simulation = {
      .job_file = example / "automatic.yaml",
      .tables = {{{"bank", example / "bank.csv"}, {"bureau", example / "bureau.csv"}}},
      .out = options.out,
      .levels = {{"bureau", "guarded"}}};
  ABSL_ASSIGN_OR_RETURN(const std::string file, ReadFile(simulation.job_file));
  ABSL_ASSIGN_OR_RETURN(Json job, ParseDocument(file));
  job["train"]["compare"] = true;
  simulation.job = job.dump();

  PrintMessage("A bank and a credit bureau train together, as two daemons over TLS.");
  ABSL_ASSIGN_OR_RETURN(const SimulationResult result, Simulate(simulation));
  PrintMessage("");

  const v1::Rows& rows = result.job.rows();
  const double joint = result.job.findings().comparison().joint();
  const v1::Gain& gain = result.job.findings().comparison().overall();
  const std::string where = absolute(Path(options.out)).lexically_normal();
  const std::string text = absl::StrFormat(
      "Overlap: %s people, of the bank's %s and the bureau's %s\n"
      "AUC on the same %s held-out people:\n"
      "  bank alone  %.3f\n"
      "  joint       %.3f  (%+.3f, with a 95%% interval of %.3f to %.3f)\n"
      "Output: %s (open report.html)",
      WithCommas(rows.matched()), WithCommas(rows.own()), WithCommas(rows.overlaps(0).ids()),
      WithCommas(result.job.findings().comparison().rows()), gain.without(), joint, gain.gain(),
      gain.low(), gain.high(), where);
  const Json json = {{"overlap", rows.matched()},
                     {"bank_alone_auc", gain.without()},
                     {"joint_auc", joint},
                     {"out", where}};
  if (options.console) return ServeDemo(globals, simulation, result, text, json);
  globals.Print(text, json);
  return absl::OkStatus();
}

}  // namespace cleave
