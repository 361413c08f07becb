#include "core/nn/reference.h"

#include "absl/strings/ascii.h"

#include "client/tensor_commands/runs.h"

namespace cleave {

absl::Status RunReference(const Globals& globals) {
  const std::string page = ReferencePage();
  globals.Print(absl::StripTrailingAsciiWhitespace(page), {{"markdown", page}});
  return absl::OkStatus();
}

}  // namespace cleave
