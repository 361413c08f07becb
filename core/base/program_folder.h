// Where the programs are: they are all installed side by side.
#pragma once

#include "core/base/files.h"

namespace cleave {

// The folder that the running program is in.
inline Path ProgramFolder() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path();
}

}  // namespace cleave
