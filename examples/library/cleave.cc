#include "gate.h"

#include "client/program.h"

int main(int argc, char** argv) { return RegisterGate().ok() ? cleave::ClientMain(argc, argv) : 1; }
