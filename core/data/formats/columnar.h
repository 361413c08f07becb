// Reads Parquet and Arrow files, a batch of rows at a time.
#pragma once

#include <string_view>

#include "core/data/formats/table_builder.h"

namespace cleave {

// Whether a file that starts with these bytes is a Parquet or Arrow file.
bool IsColumnar(std::string_view start);

// Adds the rows of the builder's open file. An error does not give the path.
absl::Status ReadColumnar(const Path& file, std::string_view start, TableBuilder& builder);

}  // namespace cleave
