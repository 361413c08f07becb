// Decides which requests come from the owner's own browser. Safe from any thread.
//
// The link holds a token. The page keeps it in localStorage, which only that host and port can
// read, and sends it with each call for data. A browser cannot add it to its requests for the
// pages' own files, so those take a cookie. Cookies go to every port of a host, so that one opens
// nothing else.
#pragma once

#include <string>

#include "absl/status/status.h"

#include "server/http/http_server.h"

namespace cleave {

// PERMISSION_DENIED: the request names another host than loopback, as under DNS rebinding, or
// another site's page made it. Any site may link to the first page.
absl::Status CheckSameOrigin(const HttpHead& head);

class SignIn {
 public:
  // With fresh secrets.
  SignIn();

  // The query of the link.
  std::string Query() const { return "token=" + token_; }

  bool IsLink(const HttpHead& head) const;
  bool HasToken(const HttpHead& head) const;
  bool HasCookie(const HttpHead& head) const;

  // For Set-Cookie. Its name has the port, so that consoles do not replace each other's.
  std::string CookieFor(const HttpHead& head) const;

 private:
  std::string token_;
  std::string cookie_;
};

}  // namespace cleave
