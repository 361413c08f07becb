#include "client/report/report.h"

#include "client/report/sections.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/graph/job_graph.h"
#include "core/graph/render.h"
#include "core/job/automatic.h"
#include "core/party/job_records.h"
#include "core/train/check.h"
#include "core/views/job_states.h"

namespace cleave {
namespace {

// What the job asked of this party, and a drawing of it.
struct Design {
  Json settings;
  std::string dot;
};

absl::StatusOr<Design> LeadersDesign(const v1::Job& record, const std::string& file) {
  ABSL_ASSIGN_OR_RETURN(const Json document, ParseDocument(file));
  ABSL_ASSIGN_OR_RETURN(Job job, ParseJob(document));
  const v1::Findings& findings = record.findings();
  job = FittedToTable(std::move(job), record.classes_size(), !record.features().empty());
  v1::CheckJobResponse known;
  *known.mutable_own_bottoms() = record.own_bottoms();
  for (const v1::PartyProtection& party : record.protections())
    (*known.mutable_levels())[party.party()] = party.level();
  HideOwnBottoms(known, job);
  std::vector<int64_t> widths(job.parties.size(), kUnknown);
  if (findings.input_width() > 0) widths[job.leader] = findings.input_width();
  for (int i = 0; i < findings.cut_widths_size(); ++i) {
    if (std::ranges::count(record.own_bottoms(), job.parties[i].name) > 0)
      widths[i] = findings.cut_widths(i);
  }
  ABSL_ASSIGN_OR_RETURN(const JobPlan plan, PlanJob(job, InputsOf(job, widths)));
  ABSL_ASSIGN_OR_RETURN(std::string dot, JobDot(job, plan, {.roll = true}));
  Json settings = WithAutomaticParts(document);
  if (job.automatic_top) settings["top"] = job.top;
  return Design{settings, std::move(dot)};
}

absl::StatusOr<Design> PartnersDesign(const v1::Job& record) {
  ABSL_ASSIGN_OR_RETURN(const Assignment assignment, DecodeAssignment(record.assignment()));
  const PartyBlock& block = assignment.block;
  ABSL_ASSIGN_OR_RETURN(
      std::string dot,
      ModelDot(BottomDefinition(block, assignment.train, block.form.SpecFor(record.input_width())),
               {.roll = true}));
  return Design{Json::parse(record.assignment()), std::move(dot)};
}

}  // namespace

absl::StatusOr<std::string> ReportHtml(const v1::Job& job, const std::string& file) {
  if (!MadeModel(job)) {
    return Refused(job.id(),
                   job.align_only() ? " only aligned ids" : " is " + StateName(job.state()),
                   ", so it has no model to report on. See: cleave -C DIR status ", job.id());
  }
  const bool leads = job.role() == v1::ROLE_LEADER;
  ABSL_ASSIGN_OR_RETURN(const Design design,
                        leads ? LeadersDesign(job, file) : PartnersDesign(job));
  ABSL_ASSIGN_OR_RETURN(const std::string drawing, Render(design.dot, "svg"));
  Html body = Html::Element(
      "header",
      Html::Element("h1", Html::Text(job.name())) +
          Paragraph(absl::StrCat("Model ", job.id(), ", led by ", job.leader(), ", finished ",
                                 TimeText(absl::FromUnixSeconds(job.ended().seconds())), ".")));
  body += ResultSections(job);
  body += Section(leads ? "The model" : "This party's part",
                  Picture(drawing, "The layers, from each input to the output."));
  body += CostSection(job) + DataSection(job);
  body += Section("Settings", Html::Element("pre", Html::Text(ToYaml(design.settings))));
  return Page(job.name() + ": model report", body);
}

}  // namespace cleave
