#include <memory>

#include "absl/strings/str_join.h"

#include "client/commands/command.h"
#include "core/base/status.h"
#include "core/party/party.h"

namespace cleave {
namespace {

absl::Status RunGrant(const Globals& globals, const Grant& asked) {
  ABSL_ASSIGN_OR_RETURN(const Party party, Party::Open(globals.folder));
  ABSL_ASSIGN_OR_RETURN(const Grant grant, party.registry().AddGrant(asked));
  const auto text = [](const std::vector<std::string>& names) {
    return names.empty() ? "all" : absl::StrJoin(names, ", ");
  };
  const auto json = [](const std::vector<std::string>& names) {
    return names.empty() ? Json() : Json(names);
  };
  globals.Print(absl::StrCat(grant.peer, " may use ", grant.dataset,
                             ". Columns: ", text(grant.columns), ". Uses: ", text(grant.uses), ".",
                             grant.weights.empty() ? "" : " Weights: " + text(grant.weights) + "."),
                {{"peer", grant.peer},
                 {"dataset", grant.dataset},
                 {"columns", json(grant.columns)},
                 {"uses", json(grant.uses)},
                 {"weights", grant.weights}});
  return absl::OkStatus();
}

}  // namespace

Command GrantCommand(CLI::App& parent, const Globals& globals) {
  const auto grant = std::make_shared<Grant>();
  CLI::App* app = parent.add_subcommand(
      "grant", "Let a trusted peer lead jobs on a dataset. It replaces any earlier such grant");
  app->add_option("PEER", grant->peer, "The name on its card")->required();
  app->add_option("DATASET", grant->dataset, "A name from `dataset add`")->required();
  app->add_option("--columns", grant->columns, "Only these columns (default: all)")
      ->type_name("A,B")
      ->delimiter(',')
      ->allow_extra_args(false);
  app->add_option("--uses", grant->uses, "Only these of train and predict (default: all)")
      ->type_name("A,B")
      ->delimiter(',')
      ->allow_extra_args(false);
  app->add_option("--weights", grant->weights,
                  "Registered weights that its jobs may start from (default: none)")
      ->type_name("A,B")
      ->delimiter(',')
      ->allow_extra_args(false);
  return {app, [&globals, grant] { return RunGrant(globals, *grant); }};
}

}  // namespace cleave
