#include "client/simulation/simulation.h"

#include <netinet/in.h>
#include <sys/socket.h>

#include <memory>
#include <utility>
#include <vector>

#include "client/console.h"
#include "client/follow.h"
#include "client/report/report.h"
#include "client/simulation/child_daemon.h"
#include "client/simulation/floors.h"
#include "client/simulation/output.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/data/names.h"
#include "core/job/job.h"
#include "core/owner/identity.h"
#include "core/owner/sharing.h"
#include "core/owner/trust.h"
#include "core/part/stored.h"
#include "core/views/job.h"
#include "core/views/leakage.h"
#include "core/views/predictions_csv.h"

namespace cleave {
namespace {

absl::Status CheckPartyOptions(const Simulation& simulation, const Job& job) {
  ABSL_RETURN_IF_ERROR(simulation.tables.CheckParties(job, simulation.job_file));
  ABSL_RETURN_IF_ERROR(CheckPartyNames("--weights", simulation.weights, job, simulation.job_file));
  ABSL_RETURN_IF_ERROR(CheckPartyNames("--level", simulation.levels, job, simulation.job_file));
  for (const auto& [party, level] : simulation.levels) {
    if (!FindLevel(level))
      return Invalid("--level: expected open, guarded or sealed, but found ", Quoted(level), ".");
    if (party == job.parties[job.leader].name)
      return Invalid("--level: ", party,
                     " leads the job, and only a partner grants. Name a partner.");
  }
  for (const PartyBlock& block : job.parties) {
    const std::string place =
        absl::StrCat(simulation.job_file, ": ", block.place, ": ", block.name);
    if (!simulation.tables.files.contains(block.name)) {
      return Invalid(place, " has no table. Add --data ", block.name, "=FILE.");
    }
    if (block.weights.has_value() == simulation.weights.contains(block.name)) continue;
    if (block.weights)
      return Invalid(place, " starts from weights. Add --weights ", block.name, "=FILE.");
    return Invalid(place, " would not use --weights. Add weights: NAME to its block.");
  }
  return absl::OkStatus();
}

// Picks a free loopback port. While `holder` is open, the system assigns the port to nobody else. A
// server can still bind it by number, because `holder` is bound but does not listen.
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
absl::StatusOr<std::vector<Descriptor>> MakeParties(const Simulation& simulation, const Job& job,
                                                    const Path& folder) {
  std::vector<Descriptor> ports;
  std::vector<PartyFolder> parties;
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
    ABSL_ASSIGN_OR_RETURN(PartyFolder party, CreateParty(folder / block.name, config, secret));
    const PartyTables& tables = simulation.tables;
    for (const auto& [name, file] : tables.FilesOf(block)) {
      ABSL_RETURN_IF_ERROR(
          AddDataset(party, name, {file, tables.OptionsOf(block.name)}, Replace::kNo).status());
    }
    if (block.weights) {
      ABSL_ASSIGN_OR_RETURN(const WeightsFile file,
                            WeightsFile::Read(simulation.weights.at(block.name)));
      ABSL_RETURN_IF_ERROR(AddWeights(party, block.weights.value(), file.bytes, Replace::kNo));
    }
    ABSL_ASSIGN_OR_RETURN(cards.emplace_back(), ReadCard(party.card_file()));
    parties.push_back(std::move(party));
  }
  for (size_t i = 0; i < parties.size(); ++i) {
    if (i == job.leader) continue;
    const PartyFolder& partner = parties[i];
    ABSL_RETURN_IF_ERROR(TrustPeer(parties[job.leader], cards[i], "", Replace::kNo).status());
    ABSL_RETURN_IF_ERROR(TrustPeer(partner, cards[job.leader], "", Replace::kNo).status());
    for (const Card& other : cards) {
      if (other.name == cards[i].name ||
          std::ranges::count(job.encryption.partners, other.name) == 0)
        continue;
      ABSL_RETURN_IF_ERROR(TrustPeer(partner, other, "", Replace::kNo).status());
    }
    // With allow_exposure, the partner adds a note about a model that it would otherwise refuse.
    Grant grant = {.peer = cards[job.leader].name, .allow_exposure = true};
    if (const auto level = simulation.levels.find(partner.name());
        level != simulation.levels.end()) {
      grant = grant.RaisedTo(FindLevel(level->second).value());
      // So that folds and comparisons can be tried.
      grant.max_models = 0;
    }
    if (const auto& weights = job.parties[i].weights; weights && !grant.is_protected())
      grant.weights = {*weights};
    for (const auto& [name, file] : simulation.tables.FilesOf(job.parties[i])) {
      grant.dataset = name;
      ABSL_RETURN_IF_ERROR(AddGrant(partner, grant).status());
    }
  }
  return ports;
}

// A partner hides paths and values from the leader. In a simulation one person owns every party, so
// this returns the more detailed failure from the partner's own record.
absl::Status FullestFailure(const Simulation& simulation, const v1::Job& job,
                            const std::map<std::string, Admin>& admins) {
  // The daemons are about to stop, so a paused job can never be resumed.
  if (job.state() == v1::JOB_STATE_PAUSED) {
    const auto blamed = admins.find(job.hold().party());
    const v1::Job own =
        blamed == admins.end() ? job : blamed->second.GetJob(job.id()).value_or(job);
    return Refused((own.state() == v1::JOB_STATE_PAUSED ? own : job).hold().reason());
  }
  const auto partner = admins.find(job.failure().party());
  if (partner == admins.end() || !IsBadInput(FailureOf(job))) return FailureOf(job);
  const absl::StatusOr<v1::Job> own = partner->second.GetJob(job.id());
  return own.ok() && own->has_failure() ? At(simulation.job_file, FailureOf(*own)) : FailureOf(job);
}

absl::Status CollectFromParties(v1::Job& job, const std::string& label,
                                const std::map<std::string, Admin>& admins, const Path& out) {
  for (const auto& [name, admin] : admins) {
    ABSL_ASSIGN_OR_RETURN(const v1::Job own, admin.WatchJob(job.id(), [](const v1::Job&) {}));
    if (name != job.leader()) {
      MergeLeakage(own, job);
      if (FindName(std::vector(own.features().begin(), own.features().end()), label)) {
        PrintMessage(absl::StrCat("Note: ", name, " has a feature with the label's name, ",
                                  Quoted(label), ". If it is a copy of the label, exclude it."));
      }
      for (const std::string& note : own.notes())
        PrintMessage(absl::StrCat("Note from ", name, ": ", note));
    }
    ABSL_ASSIGN_OR_RETURN(const std::string weights, admin.ExportPart(job.id()));
    ABSL_RETURN_IF_ERROR(
        WriteFile(out / "weights" / (name + ".safetensors"), weights, Readers::kAnyone));
  }
  return absl::OkStatus();
}

absl::StatusOr<SimulationResult> RunOnDaemons(const Simulation& simulation, const Job& job,
                                              const Path& out) {
  SimulationResult result;
  ABSL_ASSIGN_OR_RETURN(result.ports, MakeParties(simulation, job, out / "parties"));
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
  ABSL_ASSIGN_OR_RETURN(const std::string id, leader.Train(simulation.job, simulation.job_file));
  ABSL_ASSIGN_OR_RETURN(result.job, FollowJob(leader, id));
  ABSL_RETURN_IF_ERROR(FullestFailure(simulation, result.job, admins));
  ABSL_RETURN_IF_ERROR(
      CollectFromParties(result.job, job.parties[job.leader].label.value(), admins, out));
  ABSL_RETURN_IF_ERROR(AddColumnFloors(job, simulation.tables, result.job));

  v1::PredictRequest request;
  request.set_job_id(id);
  request.set_with_split(true);
  ABSL_ASSIGN_OR_RETURN(result.predictions, leader.Predict(request));
  ABSL_RETURN_IF_ERROR(WriteFile(out / "predictions.csv",
                                 PredictionsCsv(result.predictions, {.with_split = true}),
                                 Readers::kAnyone));
  ABSL_RETURN_IF_ERROR(
      WriteFile(out / "metrics.json", JsonText(JobJson(result.job)), Readers::kAnyone));
  ABSL_ASSIGN_OR_RETURN(const std::string report, ReportHtml(result.job, simulation.job));
  ABSL_RETURN_IF_ERROR(WriteFile(out / "report.html", report, Readers::kAnyone));
  return result;
}

}  // namespace

absl::StatusOr<SimulationResult> Simulate(const Simulation& simulation) {
  ABSL_ASSIGN_OR_RETURN(const Json document,
                        At(simulation.job_file, ParseDocument(simulation.job)));
  ABSL_ASSIGN_OR_RETURN(const Job job, At(simulation.job_file, ParseJob(document)));
  ABSL_RETURN_IF_ERROR(CheckPartyOptions(simulation, job));
  ABSL_ASSIGN_OR_RETURN(const auto output, SimulationOutput::Begin(simulation.out));
  ABSL_ASSIGN_OR_RETURN(SimulationResult result, RunOnDaemons(simulation, job, output->staging()));
  if (simulation.writes_job) {
    ABSL_RETURN_IF_ERROR(
        WriteFile(output->staging() / "job.yaml", simulation.job, Readers::kAnyone));
  }
  ABSL_RETURN_IF_ERROR(output->Publish());
  return result;
}

}  // namespace cleave
