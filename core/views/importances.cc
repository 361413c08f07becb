#include "core/views/importances.h"

#include <vector>

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/party/job_records.h"
#include "core/views/findings.h"

namespace cleave {

absl::Status CheckHasImportances(const v1::Job& job) {
  if (job.state() != v1::JOB_STATE_DONE || job.align_only()) {
    return Refused(job.id(),
                   job.align_only() ? " only aligned ids" : " is " + StateName(job.state()),
                   ", so it has no model to explain. See: cleave -C DIR status ", job.id());
  }
  if (job.has_importances()) return absl::OkStatus();
  return Refused(job.id(),
                 " was not explained. It is from an earlier release, or its notes say why. To ",
                 "explain a copy of an earlier model, run its job at ", job.leader(),
                 " with `epochs: 0`, no `compare` or `folds`, and --from ", job.id(), ".");
}

std::string ImportancesMeaning(const v1::Job& job) {
  const v1::Importances& importances = job.importances();
  const std::string rows =
      Counted(importances.rows(), job.rows().validation() > 0 ? "held-out row" : "training row");
  if (importances.unit() == "share") {
    return absl::StrCat("Each column's share of this party's effect on the scores, estimated on ",
                        rows, ". Only the leader knows how large that effect is.");
  }
  return absl::StrCat("How far each moves a row's ",
                      importances.unit() == "label" ? "prediction" : "log-odds",
                      " from a typical row's, on average over ", rows, ".");
}

std::string ImportancesText(const v1::Job& job) {
  std::string text = ImportancesMeaning(job);
  const auto add = [&](const char* title, const auto& list) {
    std::vector<std::vector<std::string>> lines = {{title, "IMPORTANCE"}};
    for (const v1::Importance& entry : list) {
      lines.push_back({entry.column().empty() ? entry.party() : entry.column(),
                       FigureText(entry.importance())});
    }
    if (!list.empty()) absl::StrAppend(&text, "\n\n", Aligned(lines));
  };
  add("PARTY", job.importances().parties());
  add("COLUMN", job.importances().columns());
  return text;
}

Json ImportancesJson(const v1::Job& job) {
  const v1::Importances& importances = job.importances();
  Json json = {{"job", job.id()},
               {"unit", importances.unit()},
               {"rows", importances.rows()},
               {"columns", Json::array()},
               {"parties", Json::array()}};
  for (const v1::Importance& entry : importances.columns()) {
    json["columns"].push_back(
        {{"party", entry.party()}, {"column", entry.column()}, {"importance", entry.importance()}});
  }
  for (const v1::Importance& entry : importances.parties()) {
    json["parties"].push_back({{"party", entry.party()}, {"importance", entry.importance()}});
  }
  return json;
}

}  // namespace cleave
