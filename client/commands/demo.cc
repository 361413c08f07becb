#include <memory>

#include "absl/strings/str_format.h"

#include "client/child.h"
#include "client/commands/command.h"
#include "client/console.h"
#include "client/rehearsal.h"
#include "core/base/status.h"
#include "core/base/text.h"

namespace cleave {
namespace {

absl::Status RunDemo(const Globals& globals, const Path& out) {
  const Path example = ProgramFolder().parent_path() / "share" / "cleave" / "credit";
  Rehearsal rehearsal = {
      .job_file = example / "job.yaml",
      .tables = {{{"bank", example / "bank.csv"}, {"bureau", example / "bureau.csv"}}},
      .out = out};
  ABSL_ASSIGN_OR_RETURN(const std::string text, ReadFile(rehearsal.job_file));
  ABSL_ASSIGN_OR_RETURN(Json job, ParseDocument(text));
  job["train"]["compare"] = true;
  rehearsal.job = job.dump();

  PrintMessage("A bank and a credit bureau train together, as two daemons over TLS.");
  ABSL_ASSIGN_OR_RETURN(const RehearsalResult result, Rehearse(rehearsal));
  PrintMessage("");

  const v1::Rows& rows = result.job.rows();
  const double joint = result.job.findings().comparison().joint();
  const v1::Gain& gain = result.job.findings().comparison().overall();
  const std::string where = absolute(out).lexically_normal();
  globals.Print(
      absl::StrFormat("Overlap: %s people, of the bank's %s and the bureau's %s\n"
                      "Validation AUC, on the same %s people:\n"
                      "  bank alone  %.3f\n"
                      "  joint       %.3f  (%+.3f, with a 95%% interval of %.3f to %.3f)\n"
                      "Output: %s (open report.html)",
                      WithCommas(rows.matched()), WithCommas(rows.own()),
                      WithCommas(rows.overlaps(0).ids()), WithCommas(rows.validation()),
                      gain.without(), joint, gain.gain(), gain.low(), gain.high(), where),
      {{"overlap", rows.matched()},
       {"bank_alone_auc", gain.without()},
       {"joint_auc", joint},
       {"out", where}});
  return absl::OkStatus();
}

}  // namespace

Command DemoCommand(CLI::App& parent, const Globals& globals) {
  const auto out = std::make_shared<std::string>("cleave-demo");
  CLI::App* app = parent.add_subcommand(
      "demo", "Train a bank and a credit bureau together, and compare with the bank alone");
  app->add_option("--out", *out, "The folder for the results (default: cleave-demo)")
      ->type_name("DIR");
  return {app, [&globals, out] { return RunDemo(globals, *out); }};
}

}  // namespace cleave
