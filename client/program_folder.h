// Where the programs are: cleave, cleave-full and cleaved are installed side by side.
#pragma once

#include "core/base/files.h"

namespace cleave {

// The folder that the running program is in.
inline Path ProgramFolder() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path();
}

}  // namespace cleave
