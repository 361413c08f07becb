#include "client/party_tables.h"

#include <algorithm>
#include <vector>

#include "core/base/status.h"
#include "core/base/text.h"

namespace cleave {

absl::Status CheckPartyNames(std::string_view option, const ByPartyName& given, const Job& job,
                             std::string_view job_file) {
  std::vector<std::string> names(job.parties.size());
  std::ranges::transform(job.parties, names.begin(), &PartyBlock::name);
  for (const auto& [name, value] : given) {
    if (std::ranges::find(names, name) != names.end()) continue;
    return Invalid(option, ": ", job_file, " has no party ", Quoted(name), ". ",
                   Suggestion(name, names));
  }
  return absl::OkStatus();
}

absl::Status PartyTables::CheckParties(const Job& job, std::string_view job_file) const {
  ABSL_RETURN_IF_ERROR(CheckPartyNames("--data", files, job, job_file));
  return CheckPartyNames("--id", id_columns, job, job_file);
}

}  // namespace cleave
