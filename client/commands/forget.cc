#include <memory>

#include "client/commands/command.h"
#include "core/owner/erasure.h"

namespace cleave {
namespace {

struct ForgetOptions {
  std::string dataset;
  std::vector<std::string> ids;
  std::string file;
};

absl::Status RunForget(const Globals& globals, const ForgetOptions& options) {
  ABSL_ASSIGN_OR_RETURN(const PartyFolder party, PartyFolder::Open(globals.folder));
  std::vector<std::string> ids = options.ids;
  if (!options.file.empty()) {
    ABSL_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(options.file));
    ABSL_ASSIGN_OR_RETURN(const std::string text, At(options.file, DecodeText(bytes)));
    for (std::string& id : IdsOnLines(text)) ids.push_back(std::move(id));
  }
  ABSL_ASSIGN_OR_RETURN(const ErasureReceipt receipt, Forget(party, options.dataset, ids));
  globals.Print(ReceiptText(receipt), ReceiptJson(receipt));
  return absl::OkStatus();
}

}  // namespace

Command ForgetCommand(CLI::App& parent, const Globals& globals) {
  const auto options = std::make_shared<ForgetOptions>();
  CLI::App* app = parent.add_subcommand(
      "forget", "Keep people out of every later job, prediction and live score, for good");
  app->add_option("DATASET", options->dataset, "The dataset that has them")->required();
  app->add_option(
      "ID", options->ids,
      "Their ids, after -- if one starts with a dash. Write a composite one as a line of CSV");
  app->add_option("--from", options->file, "A file with an id on each line")->type_name("FILE");
  return {app, [&globals, options] { return RunForget(globals, *options); }};
}

}  // namespace cleave
