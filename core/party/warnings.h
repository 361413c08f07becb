// Finds what is unsafe about a party's folder. The daemon logs these warnings when it starts.
#pragma once

#include <string>
#include <vector>

#include "core/party/folder.h"

namespace cleave {

// The files with secrets that users other than the owner can read.
std::vector<std::string> ExposedFiles(const Path& folder);

// One message for each finding, with how to fix it.
std::vector<std::string> FolderWarnings(const PartyFolder& party);

}  // namespace cleave
