#include "client/report/sections.h"

#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

#include "client/report/importances.h"
#include "client/report/leaks.h"
#include "client/report/quality.h"
#include "core/base/text.h"

namespace cleave {
namespace {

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

}  // namespace

Html ResultSections(const v1::Job& job) {
  Html body = Headlines(job);
  body += job.role() == v1::ROLE_LEADER
              ? GainSection(job) + QualitySection(job) + PartialSection(job) + LearningSection(job)
              : Paragraph(
                    "This is a partner's report. Only the leader knows the labels, and so how good "
                    "the model is.");
  return body + ImportanceSection(job) + LeakSection(job) + OverlapSection(job);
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

}  // namespace cleave
