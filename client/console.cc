#include "client/console.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdlib>
#include <iostream>

#include "core/base/unicode.h"

namespace cleave {

void PrintResult(std::string_view text) { std::cout << Printable(text) << '\n' << std::flush; }

void PrintJson(const Json& value) { std::cout << JsonText(value) << std::flush; }

void PrintMessage(std::string_view text) { std::cerr << Printable(text) + '\n'; }

std::string JsonText(const Json& value) {
  return value.dump(2, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + '\n';
}

int TerminalWidth() {
  const char* const kind = std::getenv("TERM");  // NOLINT(concurrency-mt-unsafe): nothing sets it.
  if (isatty(STDERR_FILENO) == 0 || (kind != nullptr && std::string_view(kind) == "dumb")) return 0;
  winsize size = {};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

void Redraw(std::string_view text) { std::cerr << '\r' + std::string(text) + "\x1b[K"; }

}  // namespace cleave
