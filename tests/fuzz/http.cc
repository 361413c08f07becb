#include "tests/fuzz/http.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "spdlog/spdlog.h"

#include "server/http/scoring_api.h"
#include "tests/fuzz/trained_pair.h"

namespace cleave {
namespace {

constexpr std::string_view kToken = "a-token-for-fuzzing";
constexpr std::string_view kEndOfHead = "\r\n\r\n";

// It has no card of the bureau's, so it scores only where partial scores are allowed.
struct ScoringBank {
  ScoringBank() {
    spdlog::set_level(spdlog::level::off);
    Must(party.applications().AddWithToken("shop", kToken));
    // This also makes the statics that a loaded model uses, so that they outlive this one.
    v1::ScoreRequest request;
    request.set_model("credit");
    request.add_ids("1");
    request.set_allow_partial(true);
    const v1::ScoreResponse response =
        Must(models.Score(request, std::chrono::system_clock::time_point::max()));
    EXPECT_EQ(response.rows(0).status(), v1::ROW_STATUS_PARTIAL);
  }

  const Scratch scratch;
  const PartyFolder party = BankWithModel(scratch.folder() / "bank");
  const JobManager jobs{party, SystemClock(), at::kCPU};
  ModelServer models{party, jobs};
  ApplicationScorer scorer{party.replication(), models, jobs.clock()};
  const WarmUp warm_up{party.config()};
  const std::unique_ptr<HttpServer> server =
      Must(HttpServer::StartOnLoopback(0, ScoringApi(party, jobs, scorer, warm_up)));
};

// All that the server sends until it closes the connection.
absl::StatusOr<std::string> ResponsesTo(std::string_view requests) {
  static const ScoringBank kBank;
  const Descriptor connection(socket(AF_INET, SOCK_STREAM, 0));
  const sockaddr_in address = {AF_INET, htons(kBank.server->port()), {htonl(INADDR_LOOPBACK)}};
  const int fd = connection.number();
  // libFuzzer's timer interrupts these calls.
  if (TEMP_FAILURE_RETRY(connect(fd, reinterpret_cast<const sockaddr*>(&address), sizeof address)))
    return absl::InternalError(absl::StrCat("cannot connect, with the error ", errno));
  TEMP_FAILURE_RETRY(send(fd, requests.data(), requests.size(), MSG_NOSIGNAL));
  shutdown(fd, SHUT_WR);
  std::string responses;
  std::array<char, 4096> bytes;
  for (ssize_t size = 0; (size = TEMP_FAILURE_RETRY(recv(fd, bytes.data(), bytes.size(), 0))) > 0;)
    responses.append(bytes.data(), size);
  return responses;
}

}  // namespace

std::vector<std::string> HttpSeeds() {
  const auto post = [](std::string_view rest) {
    return absl::StrCat("POST /v1/score?timeout=5 HTTP/1.1\r\nAuthorization: Bearer ", kToken,
                        "\r\n", rest);
  };
  return {
      "GET /healthz HTTP/1.1\r\nHost: bank\r\n\r\nHEAD /openapi.json HTTP/1.1\r\n\r\n",
      "GET /readyz HTTP/1.0\r\nConnection: keep-alive\r\n\r\n",
      post("Content-Length: $length\r\n\r\n"
           R"({"model": "credit", "ids": ["1", "nobody"], "allow_partial": true, "reasons": 2})"),
      post("Expect: 100-continue\r\nContent-Length: $length\r\n\r\n"
           R"({"model": "job-1", "allowPartial": true, "asOf": "", "applicants": [
{"id": "7", "features": {"x": 2.5, "kind": "k1", "day": "2021-03-04"}},
{"id": "9", "features": {"X": "1,5", "kind": null, "day": true, "more": [1, null]}}]})"),
      post("Transfer-Encoding: chunked\r\n\r\n9\r\n{\"model\":\r\n"
           "15;a=b\r\n\"credit\",\"ids\":[\"2\"]}\r\n0\r\n\r\n")};
}

absl::Status RunHttp(std::string_view input) {
  const size_t body = std::min(input.find(kEndOfHead), input.size()) + kEndOfHead.size();
  const std::string length = absl::StrCat(std::max(input.size(), body) - body);
  ABSL_ASSIGN_OR_RETURN(const std::string responses,
                        ResponsesTo(absl::StrReplaceAll(input, {{"$length", length}})));
  if (responses.empty()) return Invalid("no response");
  absl::Status last;
  constexpr std::string_view kStart = "HTTP/1.1 ";
  for (std::string_view rest = responses; !rest.empty();) {
    const size_t end = rest.find(kEndOfHead);
    if (!rest.starts_with(kStart) || end == std::string_view::npos)
      return absl::InternalError("this is no response: " + responses);
    const std::string head(rest.substr(0, end));
    rest.remove_prefix(end + kEndOfHead.size());
    // 100 Continue has no body, nor has the response to HEAD.
    constexpr std::string_view kLength = "Content-Length: ";
    const std::string_view json =
        rest.empty() || rest.starts_with(kStart)
            ? ""
            : rest.substr(0, std::stoul(head.substr(head.find(kLength) + kLength.size())));
    rest.remove_prefix(json.size());
    const int status = std::stoi(head.substr(kStart.size()));
    if (status == 500) return absl::InternalError(json);
    if (!json.empty() && Json::parse(json).contains("rows") && !absl::StrContains(input, kToken))
      return absl::InternalError("it scored without the token");
    last = status == 200 ? absl::OkStatus() : Invalid(status, " ", json);
  }
  return last;
}

}  // namespace cleave
