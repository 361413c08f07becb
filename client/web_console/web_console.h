// Serves a party's web console on loopback, to whoever has its link. docs/guides/console.md
// describes it. Like a command of the CLI, each call opens the party's folder or calls its daemon,
// so the console holds no state, and works on while the daemon restarts.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"

#include "core/base/files.h"
#include "server/http/http_server.h"

namespace cleave {

struct WebConsole {
  // With a `port` of 0, it picks a free one. NOT_FOUND: the folder holds no party.
  static absl::StatusOr<WebConsole> Start(const Path& folder, uint16_t port = 0);

  // It signs its holder in, for as long as `server` lives.
  std::string link;
  std::unique_ptr<HttpServer> server;
};

}  // namespace cleave
