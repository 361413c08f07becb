#include <memory>

#include "client/commands/command.h"
#include "client/console.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/owner/trust.h"

namespace cleave {
namespace {

struct ApplicationOptions {
  std::string name;
  std::string out;
  std::string certificate;
  bool remove = false;
};

Json ApplicationJson(const Application& application) {
  return {{"name", application.name}, {"fingerprint", application.fingerprint}};
}

absl::Status ListApplications(const Globals& globals, const PartyFolder& party) {
  ABSL_ASSIGN_OR_RETURN(const std::vector<Application> all, party.applications().List());
  std::vector<std::vector<std::string>> lines = {{"APPLICATION", "FINGERPRINT"}};
  Json list = Json::array();
  for (const Application& application : all) {
    lines.push_back({application.name, application.fingerprint});
    list.push_back(ApplicationJson(application));
  }
  globals.Print(Aligned(lines), list);
  return absl::OkStatus();
}

absl::StatusOr<Application> AddApplication(const PartyFolder& party,
                                           const ApplicationOptions& options) {
  if (!options.certificate.empty()) {
    ABSL_ASSIGN_OR_RETURN(const std::string certificate, ReadFile(options.certificate, 1 << 20));
    return At(options.certificate, TrustApplication(party, options.name, certificate));
  }
  if (options.out.empty()) return Invalid("give --out, --certificate or --remove with NAME.");
  return IssueApplication(party, options.name, options.out);
}

absl::Status RunApplication(const Globals& globals, const ApplicationOptions& options) {
  ABSL_ASSIGN_OR_RETURN(const PartyFolder party, PartyFolder::Open(globals.folder));
  if (options.name.empty()) return ListApplications(globals, party);
  if (options.remove) {
    ABSL_RETURN_IF_ERROR(UntrustApplication(party, options.name));
    globals.Print(options.name + " may no longer score.",
                  {{"name", options.name}, {"removed", true}});
    return absl::OkStatus();
  }
  ABSL_ASSIGN_OR_RETURN(const Application added, AddApplication(party, options));
  globals.Print(absl::StrCat(added.name, " may score.\nFingerprint: ", added.fingerprint),
                ApplicationJson(added));
  if (party.config().scoring.empty()) {
    PrintMessage(
        "Note: add `scoring: HOST:PORT` to party.yaml and restart the daemon, to open the port.");
  }
  return absl::OkStatus();
}

}  // namespace

Command ApplicationCommand(CLI::App& parent, const Globals& globals) {
  const auto options = std::make_shared<ApplicationOptions>();
  CLI::App* app = parent.add_subcommand(
      "application",
      "Let a program on another host score, and nothing else, or list those that may");
  CLI::Option* name = app->add_option("NAME", options->name, "What you call it");
  CLI::Option* out = app->add_option("--out", options->out,
                                     "A folder to write a fresh key and its certificates to")
                         ->type_name("DIR")
                         ->needs(name);
  CLI::Option* own =
      app->add_option("--certificate", options->certificate, "Pin its existing certificate, in PEM")
          ->type_name("FILE")
          ->needs(name)
          ->excludes(out);
  app->add_flag("--remove", options->remove, "Stop trusting its certificate")
      ->needs(name)
      ->excludes(out, own);
  return {app, [&globals, options] { return RunApplication(globals, *options); }};
}

}  // namespace cleave
