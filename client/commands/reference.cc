#include "core/nn/reference.h"

#include "absl/strings/ascii.h"

#include "client/commands/command.h"

namespace cleave {

Command ReferenceCommand(CLI::App& parent, const Globals& globals) {
  return {parent.add_subcommand("reference",
                                "List every layer, loss and optimizer, with its arguments"),
          [&globals] {
            const std::string page = ReferencePage();
            globals.Print(absl::StripTrailingAsciiWhitespace(page), {{"markdown", page}});
            return absl::OkStatus();
          }};
}

}  // namespace cleave
