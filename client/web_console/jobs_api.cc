#include "client/report/html_tree.h"
#include "client/report/quality.h"
#include "client/report/sections.h"
#include "client/web_console/api.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/views/drift.h"
#include "core/views/findings.h"
#include "core/views/job.h"
#include "core/views/job_states.h"
#include "core/views/protections.h"
#include "core/views/review.h"

namespace cleave {
namespace {

Json TitledMetric(const v1::Metric& metric) {
  return {{"title", MetricTitle(metric.name())}, {"text", FigureText(metric.value())}};
}

Json ProgressJson(const v1::Progress& progress) {
  return {{"done", progress.done()},     {"total", progress.total()}, {"epoch", progress.epoch()},
          {"epochs", progress.epochs()}, {"trial", progress.trial()}, {"phase", progress.phase()}};
}

// The whole report once there is a model, and the leader's curves until then.
Html SectionsSoFar(const v1::Job& job) {
  if (MadeModel(job)) return ResultSections(job) + CostSection(job) + DataSection(job);
  return job.role() == v1::ROLE_LEADER ? LearningSection(job) : Html();
}

}  // namespace

Json JobSummary(const v1::Job& job) {
  const v1::Metric* const headline = HeadlineMetric(job.validation());
  Json partners = Json::array();
  for (const v1::Overlap& overlap : job.rows().overlaps()) partners.push_back(overlap.party());
  return {{"job", job.id()},
          {"name", job.name()},
          {"leader", job.leader()},
          {"partners", partners},
          {"leads", job.role() == v1::ROLE_LEADER},
          {"state", StateName(job.state())},
          {"started", TimeText(absl::FromUnixSeconds(job.created().seconds()))},
          {"ended",
           job.has_ended() ? Json(TimeText(absl::FromUnixSeconds(job.ended().seconds()))) : Json()},
          {"awaits_decision", AwaitsDecision(job)},
          {"has_model", MadeModel(job) && !job.deleted()},
          {"reason", job.has_failure() ? job.failure().message() : job.hold().reason()},
          {"headline", headline == nullptr ? Json() : TitledMetric(*headline)}};
}

namespace api {

ApiResult Jobs(ApiCall& call) {
  const std::string after = call.arguments.Text("after", "");
  const auto limit = static_cast<int>(call.arguments.Int("limit", {1, 200}));
  v1::ListJobsRequest request;
  request.set_newest_first(true);
  if (call.arguments.Bool("models", false)) request.set_filter(v1::JOB_FILTER_MODELS);
  ABSL_ASSIGN_OR_RETURN(const Admin admin, call.Daemon());
  ABSL_ASSIGN_OR_RETURN(const v1::ListJobsResponse page, admin.ListJobs(after, limit, request));
  Json jobs = Json::array();
  for (const v1::Job& job : page.jobs()) jobs.push_back(JobSummary(job));
  return Json{{"jobs", jobs}, {"next", page.next_page_token()}};
}

ApiResult Job(ApiCall& call) {
  const std::string id = call.arguments.Text("job");
  ABSL_ASSIGN_OR_RETURN(const Admin admin, call.Daemon());
  ABSL_ASSIGN_OR_RETURN(const v1::Job job, admin.GetJob(id));
  Json json = JobSummary(job);
  json["purpose"] = job.purpose();
  json["waiting_for"] = job.hold().party();
  json["needs_approval"] = job.hold().approval();
  json["deleted"] = job.deleted();
  json["progress"] = ProgressJson(job.progress());
  json["rows"] = job.has_rows() ? RowsText(job) : "";
  json["protection"] = ProtectionsLine(job);
  json["drift"] = DriftSentences(job.data_drift());
  json["metrics"] = Json::array();
  for (const v1::Metric& metric : job.validation()) json["metrics"].push_back(TitledMetric(metric));
  json["report"] = HtmlTree(SectionsSoFar(job));
  return json;
}

ApiResult Cancel(ApiCall& call) {
  const std::string id = call.arguments.Text("job");
  ABSL_ASSIGN_OR_RETURN(const Admin admin, call.Daemon());
  ABSL_ASSIGN_OR_RETURN(const v1::Job job, admin.CancelJob(id));
  return JobSummary(job);
}

ApiResult Resume(ApiCall& call) {
  const std::string id = call.arguments.Text("job");
  ABSL_ASSIGN_OR_RETURN(const Admin admin, call.Daemon());
  ABSL_RETURN_IF_ERROR(admin.ResumeJob(id));
  return Json::object();
}

ApiResult Review(ApiCall& call) {
  const std::string id = call.arguments.Text("job");
  ABSL_ASSIGN_OR_RETURN(const Admin admin, call.Daemon());
  ABSL_ASSIGN_OR_RETURN(const v1::ReviewJobResponse review, admin.ReviewJob(id));
  return ReviewJson(review);
}

ApiResult Decide(ApiCall& call) {
  const std::string id = call.arguments.Text("job");
  call.arguments.Required("approve", "true");
  const bool approve = call.arguments.Bool("approve", false);
  const std::string reason = call.arguments.Text("reason", "");
  ABSL_ASSIGN_OR_RETURN(const Admin admin, call.Daemon());
  ABSL_RETURN_IF_ERROR(admin.DecideJob(id, approve, reason));
  return Json::object();
}

}  // namespace api
}  // namespace cleave
