#pragma once

#include <string>
#include <vector>

namespace cleave {

// One small table as Parquet, as an Arrow file, as an Arrow stream and as gzipped CSV.
std::vector<std::string> BinaryTableSeeds();

}  // namespace cleave
