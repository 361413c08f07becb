#include "client/web_console/web_console.h"

#include <utility>

#include "absl/strings/escaping.h"
#include "sodium.h"

#include "client/web_console/api.h"
#include "client/web_console/assets.h"
#include "client/web_console/sign_in.h"
#include "core/base/hash.h"
#include "core/base/status.h"

namespace cleave {
namespace {

constexpr std::string_view kApiPath = "/api/";

// With Trusted Types required and none allowed, the browser refuses innerHTML and its like.
constexpr std::string_view kNothingAllowed =
    "default-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'";
constexpr std::string_view kOwnFiles =
    "script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'";

HttpResponse Hardened(HttpResponse response, std::string_view allowed = kOwnFiles) {
  response.headers.insert(response.headers.end(), {{"Content-Security-Policy",
                                                    absl::StrCat(kNothingAllowed, "; ", allowed)},
                                                   {"Cross-Origin-Opener-Policy", "same-origin"},
                                                   {"Cross-Origin-Resource-Policy", "same-origin"},
                                                   {"Referrer-Policy", "same-origin"}});
  return response;
}

const char* TypeOfAsset(std::string_view path) {
  if (path.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (path.ends_with(".css")) return "text/css; charset=utf-8";
  return path.ends_with(".svg") ? "image/svg+xml" : "text/html; charset=utf-8";
}

HttpResponse AssetResponse(std::string_view path) {
  const std::optional<std::string_view> text = FindAsset(path);
  if (!text) return HttpResponse::Failure(404, "the console has no such page.");
  return {200, std::string(*text), {{"Content-Type", TypeOfAsset(path)}}};
}

// It cannot load a style sheet, so the policy names the hash of the style within it.
HttpResponse SignedOutPage() {
  HttpResponse page = AssetResponse("/signed_out.html");
  page.status = 401;
  constexpr std::string_view kOpening = "<style>";
  std::string_view style = page.body;
  style.remove_prefix(style.find(kOpening) + kOpening.size());
  Digest hash;
  crypto_hash_sha256(hash.data(), AsBytes(style), style.find("</style>"));
  return Hardened(std::move(page),
                  absl::StrCat("style-src 'sha256-", absl::Base64Escape(AsChars(hash)), "'"));
}

HttpResponse PageResponse(const SignIn& sign_in, const HttpHead& head) {
  const bool is_link = sign_in.IsLink(head);
  // An old link must not replace the token of a browser that is signed in.
  if (!is_link && (!sign_in.HasCookie(head) || !head.query.empty())) return SignedOutPage();
  if (head.method != "GET") return Hardened(HttpResponse::Failure(405, "use GET."));
  HttpResponse page = AssetResponse(head.path == "/" ? "/index.html" : head.path);
  if (is_link) page.headers.emplace_back("Set-Cookie", sign_in.CookieFor(head));
  return Hardened(std::move(page));
}

std::variant<HttpResponse, HttpBodyHandler> Route(const Path& folder, const SignIn& sign_in,
                                                  const HttpHead& head) {
  if (const absl::Status own = CheckSameOrigin(head); !own.ok())
    return Hardened(HttpResponse::Failure(403, own.message()));
  if (!head.path.starts_with(kApiPath)) return PageResponse(sign_in, head);
  if (!sign_in.HasToken(head)) {
    return Hardened(
        HttpResponse::Failure(401, "sign in with the link that `cleave console` printed."));
  }
  if (head.method != "POST") return Hardened(HttpResponse::Failure(405, "use POST."));
  return [folder, name = head.path.substr(kApiPath.size())](const std::string& body) {
    return Hardened(AnswerApiCall(folder, name, body));
  };
}

}  // namespace

absl::StatusOr<WebConsole> WebConsole::Start(const Path& folder, uint16_t port) {
  ABSL_RETURN_IF_ERROR(PartyFolder::Open(folder).status());
  const SignIn sign_in;
  absl::StatusOr<std::unique_ptr<HttpServer>> server = HttpServer::StartOnLoopback(
      port, [folder, sign_in](const HttpHead& head) { return Route(folder, sign_in, head); });
  if (!server.ok()) {
    return Error(absl::StatusCode::kUnavailable, "cannot listen on 127.0.0.1:", port,
                 ". Another program has that port, or it needs root. Choose another with --port, ",
                 "or leave that out to get a free one.");
  }
  std::string link = absl::StrCat("http://127.0.0.1:", (*server)->port(), "/?", sign_in.Query());
  return WebConsole{std::move(link), *std::move(server)};
}

}  // namespace cleave
