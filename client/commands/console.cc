#include "client/console.h"

#include <memory>

#include "client/commands/command.h"
#include "client/web_console/stop_signal.h"
#include "client/web_console/web_console.h"

namespace cleave {
namespace {

absl::Status RunWebConsole(const Globals& globals, uint16_t port) {
  ABSL_ASSIGN_OR_RETURN(const WebConsole console, WebConsole::Start(globals.folder, port));
  AwaitStopSignal([&] {
    PrintMessage("Open this link. Whoever has it can act as this party's owner. Ctrl-C stops it.");
    globals.Print(console.link, {{"link", console.link}});
  });
  return absl::OkStatus();
}

}  // namespace

Command ConsoleCommand(CLI::App& parent, const Globals& globals) {
  const auto port = std::make_shared<uint16_t>(0);
  CLI::App* app = parent.add_subcommand(
      "console", "Serve this party's web console on loopback, and print a link that signs you in");
  app->add_option("--port", *port, "The port on 127.0.0.1 (default: a free one)")
      ->type_name("PORT");
  return {app, [&globals, port] { return RunWebConsole(globals, *port); }};
}

}  // namespace cleave
