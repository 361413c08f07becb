#include <memory>

#include "absl/strings/str_format.h"

#include "client/child.h"
#include "client/commands/command.h"
#include "client/console.h"
#include "client/rehearsal.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/data/csv.h"
#include "core/data/reader.h"

namespace cleave {
namespace {

// The rows of `file` that the joint run matched, as CSV.
absl::StatusOr<std::string> MatchedRows(const Path& file, const v1::PredictResponse& predictions) {
  std::vector<std::string> notes;
  ABSL_ASSIGN_OR_RETURN(const Table table, ReadTable(file, {}, {}, notes));
  std::vector<std::string> cells = table.names();
  std::string csv;
  AppendCsvLine(cells, csv);
  for (int row = 0; row < predictions.rows_size(); ++row) {
    if (predictions.rows(row).status() != v1::ROW_STATUS_OK) continue;
    for (size_t column = 0; column < cells.size(); ++column)
      cells[column] = table.column(column)[row].Text();
    AppendCsvLine(cells, csv);
  }
  return csv;
}

// The same job without the bureau. With the same rows and seed, it holds out the same people.
absl::StatusOr<Rehearsal> BankAlone(const Rehearsal& joint, const RehearsalResult& result,
                                    const Path& out) {
  ABSL_ASSIGN_OR_RETURN(Json job, ParseDocument(joint.job));
  job.at("parties").erase(1);
  const Path table = out / "bank-matched.csv";
  ABSL_ASSIGN_OR_RETURN(const std::string rows,
                        MatchedRows(joint.tables.files.at("bank"), result.predictions));
  ABSL_RETURN_IF_ERROR(WriteFile(table, rows, Readers::kAnyone));
  return Rehearsal{.job = job.dump(),
                   .job_file = joint.job_file,
                   .tables = {{{"bank", table}}},
                   .out = out / "bank-alone"};
}

absl::StatusOr<double> ValidationAuc(const v1::Job& job) {
  for (const v1::Metric& metric : job.validation()) {
    if (metric.name() == "auc") return metric.value();
  }
  return Refused("The example's job gave no validation AUC. Build Cleave again to restore it.");
}

absl::Status RunDemo(const Globals& globals, const Path& out) {
  const Path example = ProgramFolder().parent_path() / "share" / "cleave" / "credit";
  Rehearsal joint = {
      .job_file = example / "job.yaml",
      .tables = {{{"bank", example / "bank.csv"}, {"bureau", example / "bureau.csv"}}},
      .out = out / "joint"};
  ABSL_ASSIGN_OR_RETURN(joint.job, ReadFile(joint.job_file));
  PrintMessage("A bank and a credit bureau train together, as two daemons over TLS.");
  ABSL_ASSIGN_OR_RETURN(const RehearsalResult together, Rehearse(joint));
  PrintMessage("\nThe bank trains alone, on the same people.");
  ABSL_ASSIGN_OR_RETURN(const Rehearsal solo, BankAlone(joint, together, out));
  ABSL_ASSIGN_OR_RETURN(const RehearsalResult alone, Rehearse(solo));
  PrintMessage("");

  ABSL_ASSIGN_OR_RETURN(const double joint_auc, ValidationAuc(together.job));
  ABSL_ASSIGN_OR_RETURN(const double alone_auc, ValidationAuc(alone.job));
  const v1::Rows& rows = together.job.rows();
  const std::string where = absolute(out).lexically_normal();
  globals.Print(absl::StrFormat("Overlap: %s people, of the bank's %s and the bureau's %s\n"
                                "Validation AUC, on the same %s people:\n"
                                "  bank alone  %.3f\n"
                                "  joint       %.3f  (%+.3f)\n"
                                "Output: %s",
                                WithCommas(rows.matched()), WithCommas(rows.own()),
                                WithCommas(rows.overlaps(0).ids()), WithCommas(rows.validation()),
                                alone_auc, joint_auc, joint_auc - alone_auc, where),
                {{"overlap", rows.matched()},
                 {"bank_alone_auc", alone_auc},
                 {"joint_auc", joint_auc},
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
