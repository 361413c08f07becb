#include "client/program.h"

#include "client/command_line.h"
#include "client/tensor_commands/runs.h"

namespace cleave {

int ClientMain(int argc, char** argv) {
  static constexpr TensorCommands kCommands = {.check = RunCheckCommand,
                                               .graph = RunGraph,
                                               .simulate = RunSimulate,
                                               .demo = RunDemo,
                                               .import_fate = RunImport,
                                               .reference = RunReference,
                                               .report = RunReport,
                                               .add_weights = RunWeightsAdd,
                                               .read_bottom = ReadOwnBottom,
                                               .read_optimizer = ReadOwnOptimizer};
  return RunCommandLine(argc, argv, [] { return &kCommands; });
}

}  // namespace cleave
