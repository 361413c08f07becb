// Arrow's arrays as cells.
#pragma once

#include <memory>

#include "arrow/type_fwd.h"

#include "core/data/formats/chunk_builder.h"

namespace cleave {

// Structs and maps cannot, nor can lists of anything but numbers and truths.
bool CanBeRead(const arrow::DataType& type, bool in_list = false);

// `array` is valid, its type can be read, and it has all of the chunk's rows.
arrow::Status AddArray(std::shared_ptr<arrow::Array> array, ChunkBuilder& chunk);

}  // namespace cleave
