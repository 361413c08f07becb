// cleave-full: the command line with LibTorch. `cleave` executes it for commands that need
// LibTorch.
#include "client/program.h"

int main(int argc, char** argv) { return cleave::ClientMain(argc, argv); }
