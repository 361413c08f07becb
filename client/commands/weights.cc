#include <memory>

#include "client/commands/command.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/party/party.h"

namespace cleave {
namespace {

struct WeightsOptions {
  std::string name;
  std::string file;
  bool replace = false;
};

absl::Status RunWeightsAdd(const Globals& globals, const WeightsOptions& options) {
  ABSL_ASSIGN_OR_RETURN(const Party party, Party::Open(globals.folder));
  ABSL_ASSIGN_OR_RETURN(
      const Safetensors weights,
      party.registry().AddWeights(options.name, options.file,
                                  options.replace ? Replace::kYes : Replace::kNo));
  std::vector<std::string> names;
  for (const auto& [name, tensor] : weights.tensors) names.push_back(name);
  globals.Print(absl::StrCat("Added ", options.name, ": ", Counted(std::ssize(names), "tensor"),
                             " (", Listed(names), ")."),
                {{"name", options.name}, {"tensors", names}});
  return absl::OkStatus();
}

}  // namespace

Command WeightsCommand(CLI::App& parent, const Globals& globals) {
  const auto options = std::make_shared<WeightsOptions>();
  CLI::App* app =
      parent.add_subcommand("weights", "Register weights for jobs to start from")
          ->require_subcommand(1)
          ->add_subcommand("add", "Check a safetensors file, and keep a copy under a name");
  app->add_option("NAME", options->name, "What jobs and grants call it")->required();
  app->add_option("FILE", options->file, "A state_dict, saved as safetensors")->required();
  app->add_flag("--replace", options->replace, "Give an existing name these, keeping its grants");
  return {app, [&globals, options] { return RunWeightsAdd(globals, *options); }};
}

}  // namespace cleave
