#include "gate.h"

#include "server/program.h"

int main(int argc, char** argv) { return RegisterGate().ok() ? cleave::DaemonMain(argc, argv) : 1; }
