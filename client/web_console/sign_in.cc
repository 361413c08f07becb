#include "client/web_console/sign_in.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "sodium.h"

#include "core/base/key.h"
#include "core/base/status.h"

namespace cleave {
namespace {

std::string FreshSecret(size_t bytes) {
  return absl::BytesToHexString(AsChars(Key::Fresh().bytes()).substr(0, bytes));
}

// Takes the same time wherever the two differ.
bool IsSecret(std::string_view shown, std::string_view secret) {
  return shown.size() == secret.size() &&
         sodium_memcmp(shown.data(), secret.data(), secret.size()) == 0;
}

// The port in a Host header that names loopback. It may be a tunnel's, and not the console's own.
std::optional<std::string_view> LoopbackPort(std::string_view host) {
  if (!absl::ConsumePrefix(&host, "127.0.0.1") && !absl::ConsumePrefix(&host, "localhost"))
    return std::nullopt;
  if (host.empty()) return "80";
  if (absl::ConsumePrefix(&host, ":") && std::ranges::all_of(host, absl::ascii_isdigit))
    return host;
  return std::nullopt;
}

std::string CookieStart(const HttpHead& head) {
  return absl::StrCat("cleave-", LoopbackPort(head.host).value_or(""), "=");
}

}  // namespace

absl::Status CheckSameOrigin(const HttpHead& head) {
  if (!LoopbackPort(head.host)) {
    return absl::PermissionDeniedError(
        "the console answers only as 127.0.0.1 or localhost. Open the link that it printed.");
  }
  const bool first_page = head.method == "GET" && head.path == "/";
  const bool own_site =
      head.fetch_site.empty() || head.fetch_site == "same-origin" || head.fetch_site == "none";
  const bool own_origin = head.origin.empty() || head.origin == "http://" + head.host;
  if (own_origin && (own_site || first_page)) return absl::OkStatus();
  return absl::PermissionDeniedError("the console takes no requests from other sites' pages.");
}

SignIn::SignIn() : token_(FreshSecret(24)), cookie_(FreshSecret(16)) {}

bool SignIn::IsLink(const HttpHead& head) const {
  return head.path == "/" && IsSecret(head.query, Query());
}

bool SignIn::HasToken(const HttpHead& head) const {
  return IsSecret(head.authorization, "Bearer " + token_);
}

bool SignIn::HasCookie(const HttpHead& head) const {
  const std::string wanted = CookieStart(head) + cookie_;
  const std::vector<std::string_view> cookies = absl::StrSplit(head.cookie, "; ");
  return std::ranges::any_of(cookies,
                             [&](std::string_view cookie) { return IsSecret(cookie, wanted); });
}

std::string SignIn::CookieFor(const HttpHead& head) const {
  return absl::StrCat(CookieStart(head), cookie_, "; Path=/; HttpOnly; SameSite=Strict");
}

}  // namespace cleave
