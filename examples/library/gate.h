// A layer of our own: {layer: Gate, width: 8} multiplies one linear map by the sigmoid of another.
#pragma once

#include "absl/status/status.h"

absl::Status RegisterGate();
