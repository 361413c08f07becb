// The commands that need LibTorch, which takes several times as long to load as all other libraries
// together. Their options are declared here, so that help needs no LibTorch, and
// client/tensor_commands/ runs them.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "client/commands/command.h"
#include "client/commands/table_flags.h"

namespace cleave {

// The options that `check` and `graph` share.
struct InspectionOptions {
  // Adds JOB, --input and the options for tables.
  void AddTo(CLI::App& app);

  std::string job_file;
  TableFlags tables;
  std::vector<std::string> inputs;
};

struct GraphFlags {
  InspectionOptions inspection;
  std::string output;
  std::string direction = "TB";
  std::string mode = "train";
  int64_t depth = 3;
  bool expand_nested = false;
  bool roll = false;
  bool show_tensors = false;
  bool show_functions = false;
  bool hide_shapes = false;
};

struct SimulateOptions {
  std::string job_file;
  TableFlags tables;
  std::vector<std::string> weights;
  std::vector<std::string> levels;
  std::string label;
  std::string as_of;
  std::string out;
};

struct DemoOptions {
  std::string out = "cleave-demo";
  bool console = false;
};

struct ReportOptions {
  std::string job_id;
  std::string output;
};

struct WeightsOptions {
  std::string name;
  std::string file;
  bool replace = false;
};

struct TensorCommands {
  absl::Status (*check)(const Globals&, const InspectionOptions&);
  absl::Status (*graph)(const Globals&, const GraphFlags&);
  absl::Status (*simulate)(const Globals&, const SimulateOptions&);
  absl::Status (*demo)(const Globals&, const DemoOptions&);
  absl::Status (*import_fate)(const Globals&, const std::string& file);
  absl::Status (*reference)(const Globals&);
  absl::Status (*report)(const Globals&, const ReportOptions&);
  absl::Status (*add_weights)(const Globals&, const WeightsOptions&);
  // For `grant`: each reads and checks a file with the owner's own bottom model or optimizer.
  absl::StatusOr<Json> (*read_bottom)(const std::string& file);
  absl::StatusOr<Json> (*read_optimizer)(const std::string& file);
};

// A command that calls `run`, a member of TensorCommands, with `options`.
template <typename Run, typename... Options>
Command TensorCommand(CLI::App* app, const Globals& globals, Run TensorCommands::* run,
                      const std::shared_ptr<Options>&... options) {
  return {app, [&globals, run, options...]() -> absl::Status {
            ABSL_ASSIGN_OR_RETURN(const TensorCommands* const commands,
                                  globals.load_tensor_commands());
            return (commands->*run)(globals, *options...);
          }};
}

}  // namespace cleave
