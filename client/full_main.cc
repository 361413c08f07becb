// cleave-full: the command line with LibTorch, which `cleave` becomes when a command needs that.
#include "client/program.h"

int main(int argc, char** argv) { return cleave::ClientMain(argc, argv); }
