#include "client/report/report.h"

#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

#include "client/report/importances.h"
#include "client/report/leaks.h"
#include "client/report/quality.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/graph/job_graph.h"
#include "core/graph/render.h"
#include "core/job/automatic.h"
#include "core/party/job_records.h"
#include "core/train/check.h"
#include "core/views/findings.h"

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

std::string SizeText(int64_t bytes) {
  const auto size = static_cast<double>(bytes);
  return size < 1e6 ? absl::StrFormat("%.1f kB", size / 1e3)
                    : absl::StrFormat("%.1f MB", size / 1e6);
}

Html OverlapSection(const v1::Job& job) {
  const v1::Rows& rows = job.rows();
  Cells own = {{"This party's rows", "Count"}, {"In its table", WithCommas(rows.own())}};
  for (const auto& [name, count] : {std::pair("Trained on", rows.train()),
                                    {"Validated on", rows.validation()},
                                    {"Compared on", rows.test()},
                                    {"Not held by every party", rows.unmatched()},
                                    {"Without a label", rows.no_label()},
                                    {"With a blank id", rows.blank_id()},
                                    {"With a repeated id", rows.repeated_id()}}) {
    if (count > 0) own.push_back({name, WithCommas(count)});
  }
  Cells partners = {{"Partner", "Its ids", "Shared with " + job.leader()}};
  for (const v1::Overlap& overlap : rows.overlaps()) {
    partners.push_back({overlap.party(), WithCommas(overlap.ids()), WithCommas(overlap.shared())});
  }
  return Section("Overlap",
                 FigureTable(own) + (partners.size() > 1 ? FigureTable(partners) : Html()));
}

Html CostSection(const v1::Job& job) {
  if (!job.has_timing()) return {};
  Cells rows = {{"Party", "Computing", "Waiting", "Sent", "Received"}};
  for (const v1::PartyTime& time : job.timing().parties()) {
    rows.push_back({time.party(), absl::StrFormat("%.2f s", time.compute_seconds()),
                    absl::StrFormat("%.2f s", time.waiting_seconds()), SizeText(time.bytes_sent()),
                    SizeText(time.bytes_received())});
  }
  return Section("Time and traffic",
                 Paragraph(absl::StrCat(
                     "Over ", Counted(job.epochs_size(), "epoch"),
                     ", without the alignment of ids or any model that only judges this one.")) +
                     FigureTable(rows));
}

Html DataSection(const v1::Job& job) {
  Cells facts = {{"Features", job.features().empty() ? "None of this party's own"
                                                     : absl::StrJoin(job.features(), ", ")},
                 {"Fingerprint", absl::BytesToHexString(job.inputs())}};
  if (!job.from_job_id().empty()) facts.push_back({"Warm-started from", job.from_job_id()});
  for (const std::string& note : job.notes()) facts.push_back({"Note", note});
  return Section("This party's data", Paragraph("The fingerprint covers the tables that this party "
                                                "trained from, and any starting weights. "
                                                "Each other party's is in its own report.") +
                                          Facts(facts));
}

}  // namespace

absl::StatusOr<std::string> ReportHtml(const v1::Job& job, const std::string& file) {
  if (job.state() != v1::JOB_STATE_DONE || job.align_only()) {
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
  body += Headlines(job);
  body += leads
              ? GainSection(job) + QualitySection(job) + PartialSection(job) + LearningSection(job)
              : Paragraph(
                    "This is a partner's report. Only the leader knows the labels, and so how good "
                    "the model is.");
  body += ImportanceSection(job) + LeakSection(job) + OverlapSection(job);
  body += Section(leads ? "The model" : "This party's part",
                  Picture(drawing, "The layers, from each input to the output."));
  body += CostSection(job) + DataSection(job);
  body += Section("Settings", Html::Element("pre", Html::Text(ToYaml(design.settings))));
  return Page(job.name() + ": model report", body);
}

}  // namespace cleave
