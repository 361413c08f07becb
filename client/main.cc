// cleave: the command line without LibTorch, so that it starts quickly. For a command that needs
// LibTorch, it replaces itself with cleave-full.
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "client/command_line.h"
#include "core/base/program_folder.h"
#include "core/base/status.h"

int main(int argc, char** argv) {
  return cleave::RunCommandLine(argc, argv, [argv] {
    const cleave::Path full = cleave::ProgramFolder() / "cleave-full";
    execv(full.c_str(), argv);
    return cleave::Refused(full.string(), ": ", std::generic_category().message(errno),
                           ". This command needs that program, in the same folder as cleave.");
  });
}
