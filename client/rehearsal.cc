#include "client/rehearsal.h"

#include <netinet/in.h>
#include <sys/socket.h>

#include <memory>
#include <utility>
#include <vector>

#include "client/child.h"
#include "client/console.h"
#include "client/follow.h"
#include "client/job_view.h"
#include "client/leakage_view.h"
#include "client/predictions_csv.h"
#include "client/rehearsal_output.h"
#include "client/report/report.h"
#include "core/base/status.h"
#include "core/job/job.h"
#include "core/party/party.h"

namespace cleave {
namespace {

absl::Status CheckPartyOptions(const Rehearsal& rehearsal, const Job& job) {
  ABSL_RETURN_IF_ERROR(rehearsal.tables.CheckParties(job, rehearsal.job_file));
  ABSL_RETURN_IF_ERROR(CheckPartyNames("--weights", rehearsal.weights, job, rehearsal.job_file));
  for (const PartyBlock& block : job.parties) {
    const std::string place = absl::StrCat(rehearsal.job_file, ": ", block.place, ": ", block.name);
    if (!rehearsal.tables.files.contains(block.name)) {
      return Invalid(place, " has no table. Add --data ", block.name, "=FILE.");
    }
    if (block.weights.has_value() == rehearsal.weights.contains(block.name)) continue;
    if (block.weights)
      return Invalid(place, " starts from weights. Add --weights ", block.name, "=FILE.");
    return Invalid(place, " would not use --weights. Add weights: NAME to its block.");
  }
  return absl::OkStatus();
}

// Picks a free loopback port. While `holder` lives, the system gives it to nobody else, yet a
// server that asks for it by number gets it, as the holder is bound but does not listen.
absl::StatusOr<std::string> ReserveAddress(Descriptor& holder) {
  holder = Descriptor(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof(address);
  const int on = 1;
  if (holder.number() < 0 || bind(holder.number(), generic, size) != 0 ||
      setsockopt(holder.number(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) != 0 ||
      getsockname(holder.number(), generic, &size) != 0) {
    return Refused(absl::ErrnoToStatus(errno, "Cannot find a free port on 127.0.0.1").message());
  }
  return absl::StrCat("127.0.0.1:", ntohs(address.sin_port));
}

// Makes the parties' folders as their owners would: init, dataset add, trust and grant.
// Returns the holders of their ports.
absl::StatusOr<std::vector<Descriptor>> MakeParties(const Rehearsal& rehearsal, const Job& job,
                                                    const Path& folder) {
  std::vector<Descriptor> ports;
  std::vector<Party> parties;
  std::vector<Card> cards;
  for (const PartyBlock& block : job.parties) {
    Config config = {.name = block.name,
                     .threads = 1,
                     .retry = absl::ZeroDuration(),
                     .limits = CurrentLimits(),
                     .rehearsal = true};
    if (!block.label) {
      ABSL_ASSIGN_OR_RETURN(config.listen, ReserveAddress(ports.emplace_back()));
      config.advertise = config.listen;
    }
    const Key secret = Key(job.seed).Fold("rehearsal").Fold(block.name);
    ABSL_ASSIGN_OR_RETURN(Party party, Party::Create(folder / block.name, config, secret));
    const PartyTables& tables = rehearsal.tables;
    for (const auto& [name, file] : tables.FilesOf(block)) {
      ABSL_RETURN_IF_ERROR(party.registry()
                               .AddDataset(name, file, tables.OptionsOf(block.name), Replace::kNo)
                               .status());
    }
    if (block.weights) {
      ABSL_RETURN_IF_ERROR(
          party.registry()
              .AddWeights(block.weights.value(), rehearsal.weights.at(block.name), Replace::kNo)
              .status());
    }
    ABSL_ASSIGN_OR_RETURN(cards.emplace_back(), ReadCard(party.card_file()));
    parties.push_back(std::move(party));
  }
  for (size_t i = 0; i < parties.size(); ++i) {
    if (i == job.leader) continue;
    const Registry partner = parties[i].registry();
    ABSL_RETURN_IF_ERROR(parties[job.leader].registry().Trust(cards[i], Replace::kNo));
    ABSL_RETURN_IF_ERROR(partner.Trust(cards[job.leader], Replace::kNo));
    for (const Card& other : cards) {
      if (other.name == cards[i].name ||
          std::ranges::count(job.encryption.partners, other.name) == 0)
        continue;
      ABSL_RETURN_IF_ERROR(partner.Trust(other, Replace::kNo));
    }
    // The partner then notes what it would refuse by default, and runs it.
    Grant grant = {.peer = cards[job.leader].name, .allow_exposure = true};
    if (const auto& weights = job.parties[i].weights) grant.weights = {*weights};
    for (const auto& [name, file] : rehearsal.tables.FilesOf(job.parties[i])) {
      grant.dataset = name;
      ABSL_RETURN_IF_ERROR(partner.AddGrant(grant).status());
    }
  }
  return ports;
}

// A partner keeps paths and values from the leader. Here one person owns every party, so its own
// record says more.
absl::Status FullestFailure(const Rehearsal& rehearsal, const v1::Job& job,
                            const std::map<std::string, Admin>& admins) {
  // Its daemons are about to stop, so nothing can resume it.
  if (job.state() == v1::JOB_STATE_PAUSED) return Refused(job.hold().reason());
  const auto partner = admins.find(job.failure().party());
  const bool its_own = IsBadInput(FailureOf(job)) || absl::IsInternal(FailureOf(job));
  if (partner == admins.end() || !its_own) return FailureOf(job);
  const absl::StatusOr<v1::Job> own = partner->second.GetJob(job.id());
  return own.ok() && own->has_failure() ? At(rehearsal.job_file, FailureOf(*own)) : FailureOf(job);
}

absl::Status CollectFromParties(v1::Job& job, const std::map<std::string, Admin>& admins,
                                const Path& out) {
  for (const auto& [name, admin] : admins) {
    ABSL_ASSIGN_OR_RETURN(const v1::Job own, admin.WatchJob(job.id(), [](const v1::Job&) {}));
    if (name != job.leader()) {
      MergeLeakage(own, job);
      for (const std::string& note : own.notes())
        PrintMessage(absl::StrCat("Note from ", name, ": ", note));
    }
    ABSL_ASSIGN_OR_RETURN(const std::string weights, admin.ExportPart(job.id()));
    ABSL_RETURN_IF_ERROR(
        WriteFile(out / "weights" / (name + ".safetensors"), weights, Readers::kAnyone));
  }
  return absl::OkStatus();
}

absl::StatusOr<RehearsalResult> RunOnDaemons(const Rehearsal& rehearsal, const Job& job,
                                             const Path& out) {
  ABSL_ASSIGN_OR_RETURN(const auto ports, MakeParties(rehearsal, job, out / "parties"));
  std::map<std::string, std::unique_ptr<ChildDaemon>> daemons;
  for (const PartyBlock& block : job.parties) {
    ABSL_ASSIGN_OR_RETURN(daemons[block.name], ChildDaemon::Start(out / "parties" / block.name));
  }
  std::map<std::string, Admin> admins;
  for (const auto& [name, daemon] : daemons) {
    ABSL_ASSIGN_OR_RETURN(Admin admin, daemon->Connect());
    admins.emplace(name, std::move(admin));
  }

  const Admin& leader = admins.at(job.parties[job.leader].name);
  RehearsalResult result;
  ABSL_ASSIGN_OR_RETURN(const std::string id, leader.Train(rehearsal.job, rehearsal.job_file));
  ABSL_ASSIGN_OR_RETURN(result.job, FollowJob(leader, id));
  ABSL_RETURN_IF_ERROR(FullestFailure(rehearsal, result.job, admins));
  ABSL_RETURN_IF_ERROR(CollectFromParties(result.job, admins, out));

  v1::PredictRequest request;
  request.set_job_id(id);
  request.set_with_split(true);
  ABSL_ASSIGN_OR_RETURN(result.predictions, leader.Predict(request));
  ABSL_RETURN_IF_ERROR(WriteFile(out / "predictions.csv",
                                 PredictionsCsv(result.predictions, {.with_split = true}),
                                 Readers::kAnyone));
  ABSL_RETURN_IF_ERROR(
      WriteFile(out / "metrics.json", JsonText(JobJson(result.job)), Readers::kAnyone));
  ABSL_ASSIGN_OR_RETURN(const std::string report, ReportHtml(result.job, rehearsal.job));
  ABSL_RETURN_IF_ERROR(WriteFile(out / "report.html", report, Readers::kAnyone));
  return result;
}

}  // namespace

absl::StatusOr<RehearsalResult> Rehearse(const Rehearsal& rehearsal) {
  ABSL_ASSIGN_OR_RETURN(const Json document, At(rehearsal.job_file, ParseDocument(rehearsal.job)));
  ABSL_ASSIGN_OR_RETURN(const Job job, At(rehearsal.job_file, ParseJob(document)));
  ABSL_RETURN_IF_ERROR(CheckPartyOptions(rehearsal, job));
  ABSL_ASSIGN_OR_RETURN(const auto output, RehearsalOutput::Begin(rehearsal.out));
  ABSL_ASSIGN_OR_RETURN(RehearsalResult result, RunOnDaemons(rehearsal, job, output->staging()));
  ABSL_RETURN_IF_ERROR(output->Publish());
  return result;
}

}  // namespace cleave
