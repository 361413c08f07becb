#include <algorithm>
#include <iterator>
#include <memory>

#include "client/commands/command.h"
#include "client/console.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/party/folder.h"
#include "core/views/diagnosis.h"

namespace cleave {
namespace {

absl::Status RunDoctor(const Globals& globals, std::vector<std::string> peers) {
  ABSL_ASSIGN_OR_RETURN(const PartyFolder party, PartyFolder::Open(globals.folder));
  if (peers.empty()) {
    ABSL_ASSIGN_OR_RETURN(peers, party.peers().Names());
  }
  if (peers.empty()) return Refused("this party trusts no peer yet. Run: cleave -C DIR trust CARD");
  ABSL_ASSIGN_OR_RETURN(const Admin admin, Admin::Connect(globals.folder));
  Json list = Json::array();
  std::vector<std::string> failures;
  for (const std::string& peer : peers) {
    ABSL_ASSIGN_OR_RETURN(const v1::Diagnosis diagnosis, admin.DiagnosePeer(peer));
    AddDiagnosis(diagnosis, list);
    std::ranges::move(FailedSteps(diagnosis), std::back_inserter(failures));
    if (!globals.json) PrintResult(DiagnosisText(diagnosis));
  }
  if (globals.json) PrintJson(list);
  return failures.empty() ? absl::OkStatus() : Refused("failed at ", Listed(failures), ".");
}

}  // namespace

Command DoctorCommand(CLI::App& parent, const Globals& globals) {
  const auto peers = std::make_shared<std::vector<std::string>>();
  CLI::App* app = parent.add_subcommand(
      "doctor", "Check the connection to each peer, and say who must fix a failure");
  app->add_option("PEER", *peers, "Only these (default: all that are trusted)");
  return {app, [&globals, peers] { return RunDoctor(globals, *peers); }};
}

}  // namespace cleave
