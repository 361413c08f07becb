#include "core/views/job.h"

#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/views/drift.h"
#include "core/views/findings.h"
#include "core/views/leakage.h"
#include "core/views/model_warnings.h"
#include "core/views/protections.h"
#include "core/views/rows.h"

namespace cleave {
namespace {

std::string StampText(const google::protobuf::Timestamp& time) {
  return TimeText(absl::FromUnixSeconds(time.seconds()));
}

bool HasPositiveClass(const v1::Job& job) {
  return job.task() == "binary" && job.classes_size() == 2;
}

Json EpochJson(const v1::Epoch& epoch) {
  return {{"epoch", epoch.epoch()},
          {"steps", epoch.steps()},
          {"seconds", epoch.seconds()},
          {"validation_seconds", epoch.validation_seconds()},
          {"train_loss", epoch.has_train_loss() ? Json(epoch.train_loss()) : Json()},
          {"validation", MetricsJson(epoch.validation())},
          {"bytes_sent", epoch.bytes_sent()},
          {"bytes_received", epoch.bytes_received()}};
}

std::string TimingText(const v1::Job& job) {
  const v1::Timing& timing = job.timing();
  std::string text = absl::StrFormat("Time in training steps: %.2f s", timing.seconds());
  if (job.pipeline() > 1) absl::StrAppend(&text, ", with a pipeline of ", job.pipeline());
  for (const v1::PartyTime& time : timing.parties()) {
    absl::StrAppendFormat(&text, "\n  %s: %.2f s computing, %.2f s waiting", time.party(),
                          time.compute_seconds(), time.waiting_seconds());
  }
  int number = 0;
  for (const v1::WorkerTime& time : timing.workers()) {
    absl::StrAppendFormat(&text, "\n  Worker %d, on %s: %.2f s computing, %.2f s waiting", number++,
                          time.host(), time.compute_seconds(), time.waiting_seconds());
  }
  if (!timing.advice().empty()) absl::StrAppend(&text, "\n  ", timing.advice());
  return text;
}

Json WorkersJson(const v1::Timing& timing) {
  Json json = Json::array();
  for (const v1::WorkerTime& time : timing.workers()) {
    json.push_back({{"host", time.host()},
                    {"pid", time.pid()},
                    {"device", time.device()},
                    {"compute", time.compute_seconds()},
                    {"waiting", time.waiting_seconds()},
                    {"table_bytes", time.table_bytes()}});
  }
  return json;
}

Json TimingJson(const v1::Timing& timing) {
  Json json = {{"seconds", timing.seconds()}};
  for (const v1::PartyTime& time : timing.parties()) {
    json["parties"][time.party()] = {{"compute", time.compute_seconds()},
                                     {"waiting", time.waiting_seconds()},
                                     {"bytes_sent", time.bytes_sent()},
                                     {"bytes_received", time.bytes_received()}};
  }
  if (timing.parties_size() > 1) json["network"] = timing.network_seconds();
  if (!timing.advice().empty()) json["advice"] = timing.advice();
  return json;
}

std::string StateLine(const v1::Job& job) {
  std::string line = absl::StrCat("State: ", StateName(job.state()));
  if (job.state() != v1::JOB_STATE_TRAINING) return line;
  const v1::Progress& progress = job.progress();
  if (progress.epoch() > 0)
    absl::StrAppend(&line, ", epoch ", progress.epoch(), " of ", progress.epochs());
  for (const std::string& name : {progress.trial(), progress.phase()}) {
    if (!name.empty()) absl::StrAppend(&line, " (", name, ")");
  }
  return line;
}

}  // namespace

std::string HoldText(const v1::Job& job) {
  const v1::Hold& hold = job.hold();
  if (!job.has_hold()) return "";
  if (job.state() == v1::JOB_STATE_QUEUED) return "Queued: " + hold.reason();
  if (job.state() == v1::JOB_STATE_PAUSED) return std::string(FailureOf(job).message());
  return absl::StrCat("Waiting for ", hold.party(), ": ", hold.reason());
}

std::string InputsText(const v1::Job& job) {
  std::string text = job.features().empty()
                         ? "Features: none of this party's own"
                         : absl::StrCat("Features (", job.features_size(),
                                        "): ", Listed(Strings(job.features()), 50));
  if (HasPositiveClass(job)) {
    absl::StrAppend(&text, "\nPositive class: ", job.classes(1), " (against ", job.classes(0), ")");
  } else if (!job.classes().empty()) {
    absl::StrAppend(&text, "\nClasses (", job.classes_size(),
                    "): ", Listed(Strings(job.classes())));
  }
  return text;
}

std::string RowsText(const v1::Job& job) {
  return OverlapText(job.rows()) + (job.align_only() ? "" : "\n" + SplitText(job.rows()));
}

std::string JobText(const v1::Job& job) {
  std::vector<std::string> lines = {
      absl::StrCat("Job: ", job.id(), " (", job.name(), "), led by ", job.leader()),
      StateLine(job),
      absl::StrCat("Started: ", StampText(job.created())),
  };
  if (job.has_hold()) lines.insert(lines.begin() + 2, HoldText(job));
  if (!job.purpose().empty()) lines.push_back("Purpose: " + job.purpose());
  if (job.has_checkpoints() && !job.has_ended()) {
    lines.push_back(absl::StrCat("Checkpoint: step ", WithCommas(job.checkpoints().step())));
  }
  if (!job.from_job_id().empty()) lines.push_back("From: " + job.from_job_id());
  if (job.has_ended()) lines.push_back(absl::StrCat("Ended: ", StampText(job.ended())));
  if (!job.features().empty() || !job.classes().empty()) lines.push_back(InputsText(job));
  if (job.has_rows()) lines.push_back(RowsText(job));
  if (job.has_timing()) lines.push_back(TimingText(job));
  for (const std::string& note : job.notes()) lines.push_back("Note: " + note);
  if (job.has_findings()) {
    lines.push_back(ResultsText(job));
    lines.push_back(ConfusionText(job.findings().confusion(), job.classes()));
    std::erase(lines, "");
  } else if (!job.epochs().empty() && !job.epochs().rbegin()->validation().empty()) {
    lines.push_back("Validation: " + MetricsText(job.epochs().rbegin()->validation()));
  }
  if (const std::string line = ProtectionsLine(job); !line.empty())
    lines.push_back("Protection: " + line);
  for (const std::string& sentence : ProtectionSentences(job)) lines.push_back("  " + sentence);
  for (const std::string& sentence : DriftSentences(job.data_drift()))
    lines.push_back("Warning: " + sentence);
  std::ranges::move(UseLines(job), std::back_inserter(lines));
  for (const std::string& caution : job.cautions()) lines.push_back("Caution: " + caution);
  if (const std::vector<std::string> leaks = LeakageSentences(job); !leaks.empty()) {
    lines.push_back("What leaked:\n  " + absl::StrJoin(leaks, "\n  "));
  }
  if (job.align_only()) lines.emplace_back("It only aligns ids, and trains nothing.");
  if (job.deleted()) lines.emplace_back("This party's part has been deleted.");
  if (job.hold().approval() && job.role() == v1::ROLE_PARTNER) {
    lines.push_back("To see what it asks for: cleave -C DIR review " + job.id());
    lines.push_back(absl::StrCat("To decide: cleave -C DIR approve ", job.id(), ", or reject"));
  }
  if (job.has_failure()) lines.push_back("Reason: " + job.failure().message());
  return absl::StrJoin(lines, "\n");
}

Json JobJson(const v1::Job& job) {
  Json json = {{"job", job.id()},
               {"name", job.name()},
               {"leader", job.leader()},
               {"role", job.role() == v1::ROLE_LEADER ? "leader" : "partner"},
               {"state", StateName(job.state())},
               {"started", StampText(job.created())}};
  if (!job.purpose().empty()) json["purpose"] = job.purpose();
  if (!job.from_job_id().empty()) json["from"] = job.from_job_id();
  if (job.has_ended()) json["ended"] = StampText(job.ended());
  if (job.has_failure()) json["error"] = job.failure().message();
  if (job.has_hold()) {
    json["waiting_for"] = job.hold().party();
    json["reason"] = job.hold().reason();
    json["needs_approval"] = job.hold().approval();
    if (!job.hold().cause().empty()) json["cause"] = job.hold().cause();
  }
  if (job.has_checkpoints()) {
    const v1::CheckpointTally& tally = job.checkpoints();
    json["checkpoints"] = {{"count", tally.count()},
                           {"seconds", tally.seconds()},
                           {"round", tally.round()},
                           {"step", tally.step()}};
  }
  if (job.align_only()) json["align_only"] = true;
  if (job.deleted()) json["deleted"] = true;
  if (!job.task().empty()) json["task"] = job.task();
  json["features"] = Strings(job.features());
  if (!job.classes().empty()) json["classes"] = Strings(job.classes());
  if (HasPositiveClass(job)) json["positive"] = job.classes(1);
  json["notes"] = Strings(job.notes());
  if (job.has_rows()) {
    json["rows"] = SplitJson(job.rows());
    json["overlap"] = OverlapJson(job.rows());
  }
  if (job.pipeline() > 0) json["pipeline"] = job.pipeline();
  if (job.has_timing()) json["time"] = TimingJson(job.timing());
  json["workers"] = WorkersJson(job.timing());
  AddResults(job, json);
  if (job.has_data_drift()) {
    const std::array own = {job.data_drift()};
    json["data_drift"] = DriftJson({own.begin(), own.end()});
  }
  AddProtections(job, json);
  AddLeakage(job, json);
  json["epochs"] = Json::array();
  for (const v1::Epoch& epoch : job.epochs()) json["epochs"].push_back(EpochJson(epoch));
  if (job.has_findings()) json["warnings"] = ModelWarnings(job);
  return json;
}

absl::Status FailureOf(const v1::Job& job) {
  if (job.state() == v1::JOB_STATE_PAUSED) {
    return Error(absl::StatusCode::kAborted, job.id(), " is paused: ", job.hold().reason(),
                 "\nTo resume, run at ", job.leader(), ": cleave -C DIR resume ",
                 ShellWord(job.id()));
  }
  if (!job.has_failure()) return absl::OkStatus();
  return {CodeFromNumber(job.failure().code()), job.failure().message()};
}

std::string JobListText(std::span<const v1::Job> jobs) {
  std::vector<std::vector<std::string>> lines = {
      {"JOB", "STATE", "STARTED", "LEADER", "VALIDATION", "NAME"}};
  for (const v1::Job& job : jobs) {
    const v1::Metric* metric = HeadlineMetric(job.validation());
    lines.push_back({job.id(), StateName(job.state()), StampText(job.created()), job.leader(),
                     metric == nullptr ? "-" : MetricText(*metric), job.name()});
  }
  return Aligned(lines);
}

Json JobListJson(std::span<const v1::Job> jobs) {
  Json list = Json::array();
  for (const v1::Job& job : jobs) {
    // A listing has no epochs, which some warnings need.
    Json& json = list.emplace_back(JobJson(job));
    for (const char* key : {"epochs", "warnings"}) json.erase(key);
  }
  return list;
}

}  // namespace cleave
