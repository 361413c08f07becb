#include <memory>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"

#include "client/commands/command.h"
#include "client/console.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/party/party.h"

namespace cleave {
namespace {

absl::Status RunDoctor(const Globals& globals, std::vector<std::string> peers) {
  ABSL_ASSIGN_OR_RETURN(const Party party, Party::Open(globals.folder));
  if (peers.empty()) {
    ABSL_ASSIGN_OR_RETURN(peers, party.registry().PeerNames());
  }
  if (peers.empty()) return Refused("this party trusts no peer yet. Run: cleave -C DIR trust CARD");
  ABSL_ASSIGN_OR_RETURN(const Admin admin, Admin::Connect(globals.folder));
  Json list = Json::array();
  std::vector<std::string> failures;
  for (const std::string& peer : peers) {
    ABSL_ASSIGN_OR_RETURN(const v1::Diagnosis diagnosis, admin.DiagnosePeer(peer));
    std::vector<std::vector<std::string>> lines;
    for (const v1::DoctorStep& step : diagnosis.steps()) {
      const std::string finding =
          absl::AsciiStrToLower(absl::StripPrefix(v1::Finding_Name(step.finding()), "FINDING_"));
      const std::string whose =
          step.fixer().empty() ? "" : absl::StrCat("for ", step.fixer(), " to fix");
      lines.push_back({"", step.step(), finding,
                       whose.empty() ? step.detail() : absl::StrCat(whose, ": ", step.detail())});
      list.push_back({{"peer", peer},
                      {"step", step.step()},
                      {"finding", finding},
                      {"detail", step.detail()},
                      {"fixer", step.fixer()}});
      if (step.finding() == v1::FINDING_FAILED)
        failures.push_back(absl::StrCat(peer, ": ", step.step(), " (", whose, ")"));
    }
    if (!globals.json) PrintResult(absl::StrCat(peer, "\n", Aligned(lines)));
  }
  if (globals.json) PrintJson(list);
  return failures.empty() ? absl::OkStatus() : Refused("failed at ", Listed(failures), ".");
}

}  // namespace

Command DoctorCommand(CLI::App& parent, const Globals& globals) {
  const auto peers = std::make_shared<std::vector<std::string>>();
  CLI::App* app = parent.add_subcommand(
      "doctor", "Check the way to each peer, and say whose a failure is to fix");
  app->add_option("PEER", *peers, "Only these (default: all that are trusted)");
  return {app, [&globals, peers] { return RunDoctor(globals, *peers); }};
}

}  // namespace cleave
