#include "server/program.h"

int main(int argc, char** argv) { return cleave::DaemonMain(argc, argv); }
