#include "client/tensor_commands/demo_consoles.h"

#include <memory>

#include "absl/time/clock.h"

#include "client/console.h"
#include "client/simulation/child_daemon.h"
#include "client/web_console/stop_signal.h"
#include "client/web_console/web_console.h"
#include "core/owner/granting.h"

namespace cleave {
namespace {

constexpr char kDemoAlias[] = "credit@production";

absl::Status RequireApproval(const Path& bureau) {
  ABSL_ASSIGN_OR_RETURN(const PartyFolder party, PartyFolder::Open(bureau));
  const Json terms = {
      {"approval", true}, {"allow_exposure", false}, {"max_models", 20}, {"max_people", 10'000}};
  return MakeGrant(party, {"bank", "histories", terms, /*amend=*/true}).status();
}

// Scores some people too, so that there is traffic to show. Returns the id of one.
absl::StatusOr<std::string> DeployDemoModel(const Admin& bank, const Admin& bureau,
                                            const SimulationResult& result) {
  v1::DeployRequest deploy;
  deploy.mutable_deploy()->set_job_id(result.job.id());
  deploy.mutable_deploy()->set_alias(kDemoAlias);
  // This try asks for the model's first use under the new grant, and is refused.
  bank.Deploy(deploy).IgnoreError();
  ABSL_RETURN_IF_ERROR(bureau.DecideJob(result.job.id(), /*approve=*/true, ""));
  ABSL_RETURN_IF_ERROR(bank.Deploy(deploy).status());
  constexpr int kScored = 200;
  std::string id;
  for (int scored = 0; const v1::Prediction& row : result.predictions.rows()) {
    if (row.status() != v1::ROW_STATUS_OK) continue;
    id = row.id();
    v1::ScoreRequest request;
    request.set_model(kDemoAlias);
    request.add_ids(id);
    ABSL_RETURN_IF_ERROR(bank.Score(request, absl::Seconds(30)).status());
    if (++scored == kScored) break;
  }
  return id;
}

// Returns its id, once it waits for the bureau's owner.
absl::StatusOr<std::string> SubmitSecondJob(const Admin& bank, const Simulation& demo) {
  Json job = Json::parse(demo.job);
  job["name"] = "credit-retrained";
  job["purpose"] = "To decide on applications for consumer loans, with this year's repayments.";
  job["seed"] = 1;
  ABSL_ASSIGN_OR_RETURN(std::string id, bank.Train(job.dump(), demo.job_file));
  while (true) {
    ABSL_ASSIGN_OR_RETURN(const v1::Job now, bank.GetJob(id));
    ABSL_RETURN_IF_ERROR(FailureOf(now));
    if (now.hold().approval()) return id;
    absl::SleepFor(absl::Milliseconds(20));
  }
}

}  // namespace

absl::Status ServeDemo(const Globals& globals, const Simulation& demo,
                       const SimulationResult& result, const std::string& text, Json json) {
  const Path bank_folder = demo.out / "parties" / "bank";
  const Path bureau_folder = demo.out / "parties" / "bureau";
  ABSL_RETURN_IF_ERROR(RequireApproval(bureau_folder));
  ABSL_ASSIGN_OR_RETURN(const auto bureau_daemon, ChildDaemon::Start(bureau_folder));
  ABSL_ASSIGN_OR_RETURN(const auto bank_daemon, ChildDaemon::Start(bank_folder));
  ABSL_ASSIGN_OR_RETURN(const Admin bureau, bureau_daemon->Connect());
  ABSL_ASSIGN_OR_RETURN(const Admin bank, bank_daemon->Connect());
  ABSL_ASSIGN_OR_RETURN(const std::string person, DeployDemoModel(bank, bureau, result));
  ABSL_ASSIGN_OR_RETURN(const std::string waiting, SubmitSecondJob(bank, demo));
  ABSL_ASSIGN_OR_RETURN(const WebConsole bank_console, WebConsole::Start(bank_folder));
  ABSL_ASSIGN_OR_RETURN(const WebConsole bureau_console, WebConsole::Start(bureau_folder));

  json["waiting"] = waiting;
  json["consoles"] = {{"bank", bank_console.link}, {"bureau", bureau_console.link}};
  AwaitStopSignal([&] {
    globals.Print(
        absl::StrCat(text, "\n\nA second job waits for the bureau's approval:\n  bureau  ",
                     bureau_console.link, "\nThe bank can follow it, and score ", person,
                     " under Models:\n  bank    ", bank_console.link),
        json);
    PrintMessage("Both parties keep running until Ctrl-C.");
  });
  return absl::OkStatus();
}

}  // namespace cleave
