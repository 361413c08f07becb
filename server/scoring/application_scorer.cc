#include "server/scoring/application_scorer.h"

#include <algorithm>

#include "spdlog/spdlog.h"

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/base/unicode.h"

namespace cleave {

absl::StatusOr<Application> ForCaller(absl::StatusOr<Application> found) {
  if (found.ok() || absl::IsUnauthenticated(found.status())) return found;
  spdlog::warn("cannot look up an application: {}", found.status().message());
  return absl::InternalError("this party cannot check who is calling just now.");
}

absl::StatusOr<v1::ScoreResponse> ApplicationScorer::Score(
    const Application& application, const v1::ScoreRequest& request,
    std::chrono::system_clock::time_point deadline) {
  ABSL_RETURN_IF_ERROR(replication_.CheckFresh());
  if (request.model().empty()) return Invalid("model: name an alias, as in credit@production.");
  if (!application.models.empty() && std::ranges::count(application.models, request.model()) == 0) {
    return Error(Cause::kDenied, application.name, " may score only with ",
                 Listed(application.models, 100), ".");
  }
  const int64_t rows = std::max(request.ids_size() + request.applicants_size(), 1);
  if (application.max_rate > 0 && rows > application.max_rate) {
    return Invalid(application.name, " may ask for ", Counted(application.max_rate, "row"),
                   " a second, but this request has ", WithCommas(rows), ". Split it.");
  }
  if (!rates_.TakeAll(application, rows, replication_.daemons())) {
    return Error(absl::StatusCode::kResourceExhausted, application.name, " may ask for ",
                 Counted(application.max_rate, "row"), " a second. Try again in a second.");
  }
  absl::StatusOr<v1::ScoreResponse> response =
      Guard([&] { return models_.Score(request, deadline, /*by_application=*/true); });
  const absl::Status& status = response.status();
  if (status.ok() || absl::IsInvalidArgument(status)) return response;
  if (absl::IsNotFound(status))
    return NotFound("there is no job or alias ", Quoted(request.model()), ".");
  // The messages of other errors may hold paths, or a job's reason for failing.
  spdlog::warn("scoring for {}: {}", application.name, Printable(status.message()));
  return Error(absl::IsFailedPrecondition(status) ? status.code() : absl::StatusCode::kInternal,
               "this model cannot score. Its owner finds the reason in the daemon's log.");
}

}  // namespace cleave
