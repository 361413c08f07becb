#include "core/views/diagnosis.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

#include "core/base/text.h"

namespace cleave {
namespace {

std::string FindingName(const v1::DoctorStep& step) {
  return absl::AsciiStrToLower(absl::StripPrefix(v1::Finding_Name(step.finding()), "FINDING_"));
}

std::string FixerText(const v1::DoctorStep& step) {
  return absl::StrCat("for ", step.fixer(), " to fix");
}

}  // namespace

std::string DiagnosisText(const v1::Diagnosis& diagnosis) {
  std::vector<std::vector<std::string>> lines;
  for (const v1::DoctorStep& step : diagnosis.steps()) {
    lines.push_back({"", step.step(), FindingName(step),
                     step.fixer().empty() ? step.detail()
                                          : absl::StrCat(FixerText(step), ": ", step.detail())});
  }
  return absl::StrCat(diagnosis.peer(), "\n", Aligned(lines));
}

void AddDiagnosis(const v1::Diagnosis& diagnosis, Json& list) {
  for (const v1::DoctorStep& step : diagnosis.steps()) {
    list.push_back({{"peer", diagnosis.peer()},
                    {"step", step.step()},
                    {"finding", FindingName(step)},
                    {"detail", step.detail()},
                    {"fixer", step.fixer()}});
  }
}

std::vector<std::string> FailedSteps(const v1::Diagnosis& diagnosis) {
  std::vector<std::string> failed;
  for (const v1::DoctorStep& step : diagnosis.steps()) {
    if (step.finding() == v1::FINDING_FAILED)
      failed.push_back(
          absl::StrCat(diagnosis.peer(), ": ", step.step(), " (", FixerText(step), ")"));
  }
  return failed;
}

}  // namespace cleave
