#include "server/scoring/model_server.h"

#include <algorithm>
#include <utility>

#include "absl/cleanup/cleanup.h"

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/data/names.h"
#include "core/explain/effects.h"
#include "core/views/model_warnings.h"
#include "server/leader/submission.h"
#include "server/runtime/metrics.h"

namespace cleave {
namespace {

constexpr int kMostRows = 10'000;
constexpr std::chrono::seconds kLongestWait(10);

absl::StatusOr<Field> FieldOf(const google::protobuf::Value& value) {
  if (value.has_number_value()) return value.number_value();
  if (value.has_bool_value()) return value.bool_value() ? "true" : "false";
  if (value.has_struct_value())
    return Invalid("expected a number, text, a list of numbers or null.");
  if (!value.has_list_value()) return value.string_value();
  std::vector<double> list;
  for (const google::protobuf::Value& item : value.list_value().values()) {
    if (!item.has_number_value() && !item.has_null_value()) {
      return Invalid("a list takes only numbers and nulls.");
    }
    list.push_back(item.has_number_value() ? item.number_value() : kNoNumber);
  }
  return list;
}

absl::StatusOr<std::vector<Asked>> RowsOf(const v1::ScoreRequest& request) {
  if (request.ids_size() + request.applicants_size() > kMostRows) {
    return Invalid("a request may have ", Counted(kMostRows, "row"), ". Split it, or use predict.");
  }
  std::vector<Asked> rows;
  for (const std::string& id : request.ids()) rows.push_back({id, std::nullopt, request.reasons()});
  for (const v1::Applicant& applicant : request.applicants()) {
    Record record;
    for (const auto& [name, value] : applicant.features().fields()) {
      ABSL_ASSIGN_OR_RETURN(Field field, At("the feature " + Quoted(name), FieldOf(value)));
      record.emplace_back(name, std::move(field));
    }
    std::ranges::sort(record, {}, &Record::value_type::first);
    rows.push_back({applicant.id(), std::move(record), request.reasons()});
  }
  return rows;
}

// Gives each row the request's time, or else an applicant's own, or else the present.
absl::Status SetTimes(const std::string& as_of, const Top& top, std::span<Asked> rows) {
  if (top.as_of.empty())
    return as_of.empty() ? absl::OkStatus()
                         : Invalid("as_of: this model has no events. Remove it.");
  ABSL_ASSIGN_OR_RETURN(const int64_t usual,
                        At("as_of", ParseAsOf(as_of.empty() ? kAsOfNow : as_of)));
  for (Asked& row : rows) {
    row.time = usual;
    if (!as_of.empty() || !row.features) continue;
    for (const auto& [name, field] : *row.features) {
      if (!FindName({&name, 1}, top.as_of)) continue;
      const auto* const text = std::get_if<std::string>(&field);
      if (text != nullptr && text->empty()) continue;
      ABSL_ASSIGN_OR_RETURN(row.time,
                            At("the feature " + Quoted(name),
                               ParseAsOf(text != nullptr ? *text : "a number or a list")));
    }
  }
  return absl::OkStatus();
}

}  // namespace

bool SameUse(const v1::Deployment& a, const v1::Deployment& b) {
  const auto shared = [&](const auto& entry) {
    return b.datasets().contains(entry.first) && b.datasets().at(entry.first) == entry.second;
  };
  return a.job_id() == b.job_id() && a.private_lookups() == b.private_lookups() &&
         a.has_threshold() == b.has_threshold() && a.threshold() == b.threshold() &&
         a.datasets_size() == b.datasets_size() && std::ranges::all_of(a.datasets(), shared);
}

absl::StatusOr<v1::Deployment> ModelServer::Resolve(const std::string& model) {
  const absl::MutexLock lock(mutex_);
  if (const auto known = names_.find(model); known != names_.end()) return known->second;
  const absl::StatusOr<std::vector<v1::Deployment>> history = party_.deployments().History(model);
  if (history.ok()) return names_[model] = history->front();
  if (!absl::IsNotFound(history.status())) return history.status();
  const absl::Status job = party_.jobs().Get(model).status();
  if (absl::IsNotFound(job)) {
    return NotFound("there is no job or alias ", Quoted(model),
                    ". The owner lists them with `cleave jobs` and `cleave deploy`.");
  }
  ABSL_RETURN_IF_ERROR(job);
  names_[model].set_job_id(model);
  return names_[model];
}

std::shared_ptr<BatchScheduler> ModelServer::FindLoaded(const v1::Deployment& use) {
  const auto found =
      std::ranges::find_if(loaded_, [&](const Loaded& own) { return SameUse(own.use, use); });
  if (found == loaded_.end()) return nullptr;
  loaded_.splice(loaded_.begin(), loaded_, found);
  return found->scheduler;
}

absl::Status ModelServer::CheckNotRetired(const std::string& job_id) const {
  if (!retired_.contains(job_id)) return absl::OkStatus();
  return Refused("This party's part of ", job_id, " has been deleted.");
}

absl::StatusOr<std::shared_ptr<BatchScheduler>> ModelServer::Load(v1::Deployment use) {
  {
    const absl::MutexLock lock(mutex_);
    if (std::shared_ptr<BatchScheduler> scheduler = FindLoaded(use)) return scheduler;
  }
  const DeviceScope compute = jobs_.Compute();
  ABSL_ASSIGN_OR_RETURN(Part part, PartInUse(party_, jobs_, use, "score with"));
  ABSL_ASSIGN_OR_RETURN(v1::Job record, jobs_.Get(use.job_id()));
  // Unloading waits for partners, so this outlives the lock.
  std::list<Loaded> unloaded;
  const absl::MutexLock lock(mutex_);
  if (std::shared_ptr<BatchScheduler> scheduler = FindLoaded(use)) return scheduler;
  ABSL_RETURN_IF_ERROR(CheckNotRetired(use.job_id()));
  if (loaded_.size() == kMostLoadedModels)
    unloaded.splice(unloaded.end(), loaded_, --loaded_.end());
  auto scheduler = std::make_shared<BatchScheduler>(party_, std::move(part), std::move(record),
                                                    use.private_lookups());
  return loaded_.emplace_front(std::move(use), std::move(scheduler)).scheduler;
}

absl::StatusOr<v1::ScoreResponse> ModelServer::Score(const v1::ScoreRequest& request,
                                                     std::chrono::system_clock::time_point deadline,
                                                     bool by_application) {
  ABSL_RETURN_IF_ERROR(party_.replication().CheckFresh());
  const Stopwatch watch;
  const BatchScheduler::Clock::time_point until =
      BatchScheduler::Clock::now() +
      (deadline == std::chrono::system_clock::time_point::max()
           ? kLongestWait
           : std::min<std::chrono::nanoseconds>(deadline - std::chrono::system_clock::now(),
                                                std::chrono::hours(1)));
  ABSL_ASSIGN_OR_RETURN(std::vector<Asked> rows, RowsOf(request));
  for (Asked& row : rows) row.by_application = by_application;
  ABSL_ASSIGN_OR_RETURN(v1::Deployment use, Resolve(request.model()));
  absl::Cleanup count_failure = [&] { traffic_.AddFailure(request.model(), absl::Now()); };
  const absl::StatusOr<std::shared_ptr<BatchScheduler>> loaded = Load(std::move(use));
  // Whatever keeps a model from loading is not an application's mistake.
  if (!loaded.ok()) return by_application ? Refused(loaded.status().message()) : loaded.status();
  const std::shared_ptr<BatchScheduler>& scheduler = *loaded;
  if (request.allow_partial() && scheduler->top().party_dropout == 0) {
    return Invalid("this model has not learnt to do without a partner. Train one with ",
                   "train.party_dropout, or do not ask for partial scores.");
  }
  ABSL_RETURN_IF_ERROR(SetTimes(request.as_of(), scheduler->top(), rows));
  ABSL_RETURN_IF_ERROR(CheckExplainable(scheduler->part(), request.reasons()));
  ABSL_ASSIGN_OR_RETURN(v1::ScoreResponse response,
                        scheduler->Score(std::move(rows), request.allow_partial(), until));
  CountScored(response, watch.seconds());
  std::move(count_failure).Cancel();
  traffic_.Add(request.model(), response, watch.seconds(), absl::Now());
  return response;
}

absl::StatusOr<v1::DeployResponse> ModelServer::Verified(v1::Deployment deployment, bool strict) {
  ABSL_ASSIGN_OR_RETURN(const Part part, PartInUse(party_, jobs_, deployment, "deploy"));
  if (deployment.private_lookups()) ABSL_RETURN_IF_ERROR(CheckPrivateLookups(part));
  const Top& top = part.top.value();
  for (const Member& member : top.members)
    (*deployment.mutable_datasets())[member.name] = member.dataset;
  ABSL_RETURN_IF_ERROR(party_.datasets().Source(top.members[top.leader].dataset).status());
  ABSL_ASSIGN_OR_RETURN(const std::shared_ptr<BatchScheduler> scheduler, Load(deployment));
  // A partner takes minutes to encrypt millions of rows.
  const std::chrono::minutes longest(deployment.private_lookups() ? 60 : 5);
  v1::DeployResponse response;
  ABSL_ASSIGN_OR_RETURN(*response.mutable_data_drift(),
                        scheduler->Check(BatchScheduler::Clock::now() + longest));
  if (strict) ABSL_RETURN_IF_ERROR(CheckSteady(response.data_drift()));
  *response.mutable_deployment() = std::move(deployment);
  return response;
}

absl::Status ModelServer::ChangeAlias(
    const std::string& alias, AuditEntry entry,
    const std::function<absl::Status(const Deployments&)>& change) {
  entry.action = "deploy";
  const absl::MutexLock changing(changing_);
  {
    const absl::MutexLock lock(mutex_);
    ABSL_RETURN_IF_ERROR(CheckNotRetired(entry.job));
  }
  ABSL_RETURN_IF_ERROR(party_.Change(
      std::move(entry), [&](const Stores& stores) { return change(stores.deployments()); }));
  const absl::MutexLock lock(mutex_);
  names_.erase(alias);
  return absl::OkStatus();
}

absl::StatusOr<v1::DeployResponse> ModelServer::PointAlias(const v1::Deployment& wanted,
                                                           bool strict) {
  const std::string& alias = wanted.alias();
  ABSL_RETURN_IF_ERROR(At("--as", CheckAlias(alias)));
  if (party_.jobs().Get(alias).ok())
    return Invalid("--as: ", alias, " is a job's id. Choose a name.");
  ABSL_ASSIGN_OR_RETURN(v1::DeployResponse response, Verified(wanted, strict));
  const v1::Deployment& deployment = response.deployment();
  ABSL_RETURN_IF_ERROR(ChangeAlias(
      alias, {.job = deployment.job_id(), .detail = alias}, [&](const Deployments& store) {
        const auto history = store.History(alias);
        return history.ok() && SameUse(history->front(), deployment) ? absl::OkStatus()
                                                                     : store.Push(deployment);
      }));
  return response;
}

absl::StatusOr<v1::DeployResponse> ModelServer::RollBack(const std::string& alias, bool strict) {
  ABSL_ASSIGN_OR_RETURN(const std::vector<v1::Deployment> history,
                        party_.deployments().History(alias));
  if (history.size() == 1) return Refused(alias, " has pointed to nothing else before.");
  ABSL_ASSIGN_OR_RETURN(v1::DeployResponse response, Verified(history[1], strict));
  const auto pop = [&](const Deployments& store) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(const std::vector<v1::Deployment> now, store.History(alias));
    if (std::ranges::equal(now, history, SameUse)) return store.Pop(alias);
    return Refused(alias, " was moved while this was being checked. Look at it, and try again.");
  };
  ABSL_RETURN_IF_ERROR(
      ChangeAlias(alias, {.job = response.deployment().job_id(), .detail = alias}, pop));
  return response;
}

absl::StatusOr<v1::DeployResponse> ModelServer::Deploy(const v1::DeployRequest& request) {
  v1::DeployResponse response;
  if (request.has_deploy() || request.has_back()) {
    const auto before = party_.deployments().History(request.has_deploy() ? request.deploy().alias()
                                                                          : request.back());
    ABSL_ASSIGN_OR_RETURN(response, request.has_deploy()
                                        ? PointAlias(request.deploy(), request.strict())
                                        : RollBack(request.back(), request.strict()));
    const v1::Job job = jobs_.Get(response.deployment().job_id()).value_or(v1::Job());
    for (const std::string& warning : ModelWarnings(job)) response.add_warnings(warning);
    if (before.ok() && before->front().private_lookups() &&
        !response.deployment().private_lookups())
      response.add_warnings("This alias was private. Its partners now see which ids are scored.");
    return response;
  }
  const std::string& alias = request.remove();
  ABSL_RETURN_IF_ERROR(party_.deployments().History(alias).status());
  ABSL_RETURN_IF_ERROR(ChangeAlias(alias, {.detail = alias + " removed"},
                                   [&](const Deployments& store) { return store.Remove(alias); }));
  return response;
}

absl::Status ModelServer::Preload(const v1::Deployment& use, const std::stop_token& stop) {
  ABSL_ASSIGN_OR_RETURN(const std::shared_ptr<BatchScheduler> scheduler, Load(use));
  // A check cannot be stopped, so this makes short ones.
  constexpr double kLongestSeconds = 600;
  const Stopwatch waited;
  absl::Status checked;
  do {
    checked = scheduler->Check(BatchScheduler::Clock::now() + std::chrono::seconds(2)).status();
  } while ((absl::IsDeadlineExceeded(checked) || checked == StillFetching()) &&
           waited.seconds() < kLongestSeconds &&
           SystemClock().Sleep(absl::Milliseconds(100), stop));
  return checked;
}

void ModelServer::ForgetAliases() {
  const absl::MutexLock lock(mutex_);
  names_.clear();
}

void ModelServer::Unload(const std::string& job_id) { TakeOut(job_id); }

std::list<ModelServer::Loaded> ModelServer::TakeOut(const std::string& job_id) {
  RemovePrivateTables(party_, job_id);
  const absl::MutexLock lock(mutex_);
  retired_.insert(job_id);
  std::list<Loaded> before = loaded_;
  loaded_.remove_if([&](const Loaded& own) { return own.use.job_id() == job_id; });
  return before;
}

void ModelServer::UnloadAll() {
  std::list<Loaded> unloaded;
  const absl::MutexLock lock(mutex_);
  unloaded.swap(loaded_);
}

absl::Status ModelServer::Retire(const std::string& job_id,
                                 const std::function<absl::Status()>& erase) {
  // Unloading waits for partners, so this outlives the locks.
  std::list<Loaded> unloaded;
  const absl::MutexLock changing(changing_);
  ABSL_ASSIGN_OR_RETURN(const std::vector<v1::Deployment> all, party_.deployments().Current());
  if (const auto used = std::ranges::find(all, job_id, &v1::Deployment::job_id);
      used != all.end()) {
    return Refused(job_id, " is deployed as ", used->alias(),
                   ". Move that first, or run: cleave -C DIR deploy --remove --as ", used->alias());
  }
  ABSL_RETURN_IF_ERROR(erase());
  unloaded = TakeOut(job_id);
  return absl::OkStatus();
}

}  // namespace cleave
