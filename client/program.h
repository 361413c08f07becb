// cleave: the command line. A program with layers of its own registers them, then calls this.
#pragma once

namespace cleave {

// Returns the exit code: 0 done, 1 failed, 2 bad usage or input.
int ClientMain(int argc, char** argv);

}  // namespace cleave
