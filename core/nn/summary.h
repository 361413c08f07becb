// Summarises a network as a table of its layers.
#pragma once

#include <string>
#include <vector>

#include "core/nn/network.h"

namespace cleave {

struct SummaryRow {
  // The prefix of its variables' names: "2.layers.0".
  std::string name;
  // How many networks it is nested in, below the outermost.
  int64_t depth;
  const Layer* layer;
};

// One row for each layer, with a container before its children. The rows point into `network`.
std::vector<SummaryRow> SummaryRows(const Network& network);

// "1,234", or "?" for kUnknown.
std::string CountText(int64_t count);

// Lines with each layer's name, kind, output and parameters, then the totals.
std::string Summary(const Network& network);

}  // namespace cleave
