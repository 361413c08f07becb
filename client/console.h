// The CLI's output: results go to stdout, and everything else to stderr. Text may come from files
// and peers, so it is made printable first.
#pragma once

#include <string_view>

#include "core/base/document.h"

namespace cleave {

// Each adds a newline.
void PrintResult(std::string_view text);
void PrintJson(const Json& value);
void PrintMessage(std::string_view text);

// Indented, with a final newline.
std::string JsonText(const Json& value);

// The width of the terminal on stderr; 0 if stderr is not one that can redraw a line.
int TerminalWidth();

// Replaces the terminal's current line with `text`, which is ASCII. Empty text clears it.
void Redraw(std::string_view text);

}  // namespace cleave
