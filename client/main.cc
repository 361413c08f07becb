#include "client/program.h"

int main(int argc, char** argv) { return cleave::ClientMain(argc, argv); }
