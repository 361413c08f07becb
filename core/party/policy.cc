#include "core/party/policy.h"

#include <algorithm>

#include "absl/strings/str_join.h"

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/base/unicode.h"
#include "core/data/table.h"

namespace cleave {
namespace {

absl::Status Denied(const Grant& needed) {
  std::string command = absl::StrCat("cleave -C DIR grant ", needed.peer, " ", needed.dataset);
  if (!needed.columns.empty()) {
    absl::StrAppend(&command,
                    " --columns=", ShellWord(Printable(absl::StrJoin(needed.columns, ","))));
  }
  if (!needed.uses.empty()) absl::StrAppend(&command, " --uses=", absl::StrJoin(needed.uses, ","));
  if (!needed.weights.empty()) {
    absl::StrAppend(&command, " --weights=", absl::StrJoin(needed.weights, ","));
  }
  return Shareable(Error(absl::StatusCode::kPermissionDenied,
                         "no grant allows this. The owner would have to run: ", command));
}

}  // namespace

absl::Status Authorize(const std::optional<Grant>& grant, const AccessRequest& request) {
  Grant needed = grant.value_or(Grant{request.peer, request.dataset});
  if (request.weights && std::ranges::count(needed.weights, *request.weights) == 0) {
    needed.weights.push_back(*request.weights);
  }
  if (!grant) return Denied(needed);
  if (!grant->uses.empty() && std::ranges::find(grant->uses, request.use) == grant->uses.end()) {
    needed.uses.emplace_back(request.use);
  }
  for (const std::string& column : request.columns) {
    if (!grant->columns.empty() && !FindName(grant->columns, column))
      needed.columns.push_back(column);
  }
  const bool covered = needed.uses == grant->uses && needed.columns == grant->columns &&
                       needed.weights == grant->weights;
  return covered ? absl::OkStatus() : Denied(needed);
}

}  // namespace cleave
