#include "client/commands/tensor_commands.h"

namespace cleave {

void InspectionOptions::AddTo(CLI::App& app) {
  app.add_option("JOB", job_file, "A job file or, with -C at a partner, a job's id")->required();
  tables.AddTo(app, "A party's table, for the size of its input");
  app.add_option("--input", inputs,
                 "In place of a table, the shape of one row: 20, 1x28x28, Tx3 or T:int64")
      ->type_name("PARTY=SHAPE[:DTYPE]");
}

}  // namespace cleave
