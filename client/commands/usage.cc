#include "core/views/usage.h"

#include <iostream>
#include <memory>

#include "client/commands/command.h"
#include "core/party/folder.h"

namespace cleave {
namespace {

struct UsageOptions {
  std::optional<std::string> month;
  bool csv = false;
};

absl::Status RunUsage(const Globals& globals, const UsageOptions& options) {
  ABSL_RETURN_IF_ERROR(CheckOneFormat(globals, options.csv));
  if (options.month == "") return Invalid("--month is empty. Give one such as 2031-01.");
  const std::string month = options.month.value_or("");
  ABSL_RETURN_IF_ERROR(CheckMonth(month));
  ABSL_ASSIGN_OR_RETURN(const PartyFolder party, PartyFolder::Open(globals.folder));
  ABSL_ASSIGN_OR_RETURN(const std::vector<DailyUsage> usage, party.usage().List(month));
  if (options.csv) {
    std::cout << UsageCsv(usage);
  } else {
    globals.Print(UsageText(usage), UsageJson(usage));
  }
  return absl::OkStatus();
}

}  // namespace

Command UsageCommand(CLI::App& parent, const Globals& globals) {
  const auto options = std::make_shared<UsageOptions>();
  CLI::App* app = parent.add_subcommand(
      "usage", "Count the people that each peer has trained on, predicted and scored, by day");
  app->add_option_function<std::string>(
         "--month", [options](const std::string& month) { options->month = month; },
         "Only this month, in UTC")
      ->type_name("YYYY-MM");
  app->add_flag("--csv", options->csv, "Print CSV");
  return {app, [&globals, options] { return RunUsage(globals, *options); }};
}

}  // namespace cleave
