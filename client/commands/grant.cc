#include "core/views/grant.h"

#include <memory>

#include "absl/strings/str_join.h"

#include "client/commands/command.h"
#include "client/commands/tensor_commands.h"
#include "client/console.h"
#include "core/base/status.h"
#include "core/owner/granting.h"

namespace cleave {
namespace {

struct GrantOptions {
  Grant asked;
  std::string level;
  std::string expires;
  std::string bottom_file;
  std::string optimizer_file;
  bool amend = false;
  const CLI::App* app = nullptr;
};

// The terms that were given on the command line.
absl::StatusOr<Json> GivenTerms(const Globals& globals, const GrantOptions& options) {
  Json all = options.asked.Terms();
  all["level"] = options.level;
  all["expires"] = options.expires;
  if (options.app->count("--bottom") > 0) {
    ABSL_ASSIGN_OR_RETURN(const TensorCommands* const commands, globals.load_tensor_commands());
    ABSL_ASSIGN_OR_RETURN(all["bottom"], commands->read_bottom(options.bottom_file));
  }
  if (options.app->count("--optimizer") > 0) {
    ABSL_ASSIGN_OR_RETURN(const TensorCommands* const commands, globals.load_tensor_commands());
    ABSL_ASSIGN_OR_RETURN(all["optimizer"], commands->read_optimizer(options.optimizer_file));
  }
  Json given = Json::object();
  for (const auto& [term, value] : all.items()) {
    if (options.app->count(OptionOfTerm(term)) > 0) given[term] = value;
  }
  return given;
}

absl::Status RunGrant(const Globals& globals, const GrantOptions& options) {
  ABSL_ASSIGN_OR_RETURN(const PartyFolder party, PartyFolder::Open(globals.folder));
  GrantRequest request = {options.asked.peer, options.asked.dataset, {}, options.amend};
  ABSL_ASSIGN_OR_RETURN(request.terms, GivenTerms(globals, options));
  ABSL_ASSIGN_OR_RETURN(const GrantChange change, MakeGrant(party, request));

  Json json = GrantJson(change.grant);
  json["widens"] = change.widenings;
  globals.Print(GrantText(change.grant), json);
  if (!change.widenings.empty()) {
    PrintMessage(absl::StrCat(
        "This widens the earlier grant:\n  ", absl::StrJoin(change.widenings, "\n  "),
        options.amend ? "" : "\nTo keep the terms that you do not repeat, use --amend."));
  }
  if (!change.caution.empty()) PrintMessage("Caution: " + change.caution);
  return absl::OkStatus();
}

}  // namespace

Command GrantCommand(CLI::App& parent, const Globals& globals) {
  const auto options = std::make_shared<GrantOptions>();
  Grant& grant = options->asked;
  CLI::App* app = parent.add_subcommand(
      "grant", "Let a trusted peer lead jobs on a dataset. It replaces any earlier such grant");
  options->app = app;
  const auto add_list = [&](const char* name, std::vector<std::string>& list, const char* help) {
    app->add_option(name, list, help)->type_name("A,B")->delimiter(',')->allow_extra_args(false);
  };
  const auto add_limit = [&](const char* name, int64_t& limit, const char* help) {
    app->add_option(name, limit, help)
        ->type_name("N")
        ->check(CLI::NonNegativeNumber.description(""));
  };
  app->add_option("PEER", grant.peer, "The name on its card")->required();
  app->add_option("DATASET", grant.dataset, "A name from `dataset add`")->required();
  app->add_option("--level", options->level,
                  "Who makes your model: open (the peer; the default), guarded or sealed (you)")
      ->type_name("LEVEL")
      ->check(CLI::IsMember({"open", "guarded", "sealed"}).description(""));
  add_list("--columns", grant.columns, "Only these columns (default: all)");
  add_list("--uses", grant.uses, "Only these of train, predict, score and count (default: all)");
  add_list("--weights", grant.weights,
           "Registered weights that its jobs may start from (default: none)");
  app->add_option("--expires", options->expires, "When it ends: a date in UTC, or a time")
      ->type_name("TIME");
  add_limit("--min-overlap", grant.min_overlap,
            "The fewest rows to train on (default above open: 100)");
  add_limit("--max-cut", grant.max_cut, "The most activations for one row");
  add_limit("--max-parameters", grant.max_parameters, "The largest bottom model");
  add_limit("--max-rate", grant.max_rate, "The most ids a second that it may score live");
  add_limit("--max-models", grant.max_models,
            "The most models that it may ever fit (default above open: 5)");
  add_limit("--max-people", grant.max_people,
            "The most different people that it may ever get activations for");
  add_limit("--min-count-ids", grant.min_count_ids,
            "The fewest ids that it may count the overlap of (default: 100)");
  add_limit("--max-counts", grant.max_counts,
            "The most counts of the overlap in 24 hours (default: 5)");
  add_limit("--private-lookups", grant.private_lookups,
            "How many ids a day it may score without showing you which (default: none)");
  app->add_option("--round-dates", grant.round_dates,
                  "For events: none, day, week, month (default above open), quarter or year")
      ->type_name("PERIOD")
      ->check(CLI::IsMember({"none", "day", "week", "month", "quarter", "year"}).description(""));
  app->add_option("--bottom", options->bottom_file, "Your own layers, in place of a job's")
      ->type_name("FILE");
  app->add_option("--optimizer", options->optimizer_file, "Your own optimizer, in place of a job's")
      ->type_name("FILE");
  app->add_flag("--approval", grant.approval, "Make each job wait for `approve` or `reject`");
  app->add_flag("--allow-exposure", grant.allow_exposure,
                "Accept a bottom model that sends the columns almost unchanged");
  app->add_flag("--reasons", grant.reasons,
                "Let a score's reasons name your columns. This shows the peer more of them");
  app->add_flag("--amend", options->amend,
                "Keep the earlier grant's terms, other than those given");
  return {app, [&globals, options] { return RunGrant(globals, *options); }};
}

}  // namespace cleave
