#include "server/http/scoring_api.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "google/protobuf/json/json.h"

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/views/scores.h"
#include "server/scoring/stale_tables.h"

namespace cleave {
namespace {

constexpr std::string_view kOpenApi =
#include "openapi.inc"
    ;

HttpResponse FailureFor(const absl::Status& status) {
  switch (status.code()) {
    case absl::StatusCode::kInvalidArgument:
      return HttpResponse::Failure(400, status.message());
    case absl::StatusCode::kUnauthenticated:
      return {
          401, HttpResponse::Failure(401, status.message()).body, {{"WWW-Authenticate", "Bearer"}}};
    case absl::StatusCode::kPermissionDenied:
      return HttpResponse::Failure(403, status.message());
    case absl::StatusCode::kNotFound:
      return HttpResponse::Failure(404, status.message());
    case absl::StatusCode::kFailedPrecondition:
      return HttpResponse::Failure(409, status.message());
    case absl::StatusCode::kResourceExhausted:
      return {429, HttpResponse::Failure(429, status.message()).body, {{"Retry-After", "1"}}};
    case absl::StatusCode::kUnavailable:
      return HttpResponse::Failure(503, status.message());
    default:
      return HttpResponse::Failure(500, status.message());
  }
}

absl::StatusOr<Application> CallerOf(const Applications& applications, const HttpHead& head) {
  constexpr std::string_view kScheme = "Bearer ";
  if (absl::StartsWithIgnoreCase(head.authorization, kScheme)) {
    return applications.ByToken(
        absl::StripAsciiWhitespace(std::string_view(head.authorization).substr(kScheme.size())));
  }
  if (!head.certificate.empty()) return applications.ByCertificate(head.certificate);
  return absl::UnauthenticatedError(
      "send the header `Authorization: Bearer TOKEN`, or show a pinned certificate.");
}

absl::StatusOr<absl::Duration> TimeoutOf(std::string_view query) {
  double seconds = 10;
  if (query.empty() || (absl::ConsumePrefix(&query, "timeout=") &&
                        absl::SimpleAtod(query, &seconds) && seconds > 0 && seconds <= 60)) {
    return absl::Seconds(seconds);
  }
  return Invalid("the query takes only a timeout of up to 60 seconds, as in ?timeout=0.5.");
}

absl::StatusOr<v1::ScoreRequest> ParseScoreRequest(const std::string& body) {
  v1::ScoreRequest request;
  const absl::Status parsed = google::protobuf::json::JsonStringToMessage(body, &request);
  if (parsed.ok()) return request;
  const std::string found =
      absl::StrJoin(absl::StrSplit(Shortened(parsed.message(), 300), ' ', absl::SkipEmpty()), " ");
  return Invalid(R"(expected JSON such as {"model": "credit@production", "ids": ["0000085"]}, )",
                 "with each id as text. Found ", found, ".");
}

absl::StatusOr<HttpBodyHandler> ScoreHandler(const PartyFolder& party, ApplicationScorer& scorer,
                                             const HttpHead& head) {
  ABSL_ASSIGN_OR_RETURN(Application caller, ForCaller(CallerOf(party.applications(), head)));
  ABSL_ASSIGN_OR_RETURN(const absl::Duration timeout, TimeoutOf(head.query));
  return [&party, &scorer, caller = std::move(caller),
          deadline = absl::ToChronoTime(absl::Now() + timeout)](const std::string& body) {
    // It may have been removed or changed while its body arrived.
    const absl::StatusOr<Application> now = party.applications().Get(caller.name);
    if (!now.ok() || now->fingerprint != caller.fingerprint)
      return FailureFor(absl::UnauthenticatedError(caller.name + " may no longer score."));
    const absl::StatusOr<v1::ScoreRequest> request = ParseScoreRequest(body);
    if (!request.ok()) return FailureFor(request.status());
    const absl::StatusOr<v1::ScoreResponse> scores = scorer.Score(*now, *request, deadline);
    if (!scores.ok()) return FailureFor(scores.status());
    return HttpResponse{200, ScoresJson(*scores, ReasonsAs::kList).dump()};
  };
}

HttpResponse Readiness(const PartyFolder& party, const JobManager& jobs, const WarmUp& warm_up) {
  if (jobs.shutdown_token().stop_requested()) return HttpResponse::Failure(503, "it is stopping.");
  if (const absl::Status fresh = party.replication().CheckFresh(); !fresh.ok())
    return FailureFor(fresh);
  if (!warm_up.done()) return HttpResponse::Failure(503, "it is warming up.");
  if (std::ranges::any_of(StaleTables(), &v1::StaleTable::expired))
    return HttpResponse::Failure(503, "a table is too stale to score from.");
  return {200, R"({"status":"ready"})"};
}

HttpResponse WrongMethod(const char* allowed) {
  return {405,
          HttpResponse::Failure(405, absl::StrCat("use ", allowed, ".")).body,
          {{"Allow", allowed}}};
}

}  // namespace

HttpRouter ScoringApi(const PartyFolder& party, const JobManager& jobs, ApplicationScorer& scorer,
                      const WarmUp& warm_up) {
  return [&party, &jobs, &warm_up,
          &scorer](const HttpHead& head) -> std::variant<HttpResponse, HttpBodyHandler> {
    if (head.path == "/v1/score") {
      if (head.method != "POST") return WrongMethod("POST");
      absl::StatusOr<HttpBodyHandler> handler = ScoreHandler(party, scorer, head);
      if (!handler.ok()) return FailureFor(handler.status());
      return *std::move(handler);
    }
    const bool gets = head.method == "GET" || head.method == "HEAD";
    const auto page = [&](HttpResponse response) {
      return gets ? std::move(response) : WrongMethod("GET");
    };
    if (head.path == "/healthz") return page({200, R"({"status":"ok"})"});
    if (head.path == "/readyz") return page(Readiness(party, jobs, warm_up));
    if (head.path == "/openapi.json") return page({200, std::string(kOpenApi)});
    return HttpResponse::Failure(404, "there is no such path. /openapi.json lists them.");
  };
}

}  // namespace cleave
