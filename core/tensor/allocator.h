// Makes running out of memory in LibTorch recognisable.
#pragma once

namespace cleave {

// From now on, a CPU tensor that cannot be allocated throws std::bad_alloc, which Guard reports as
// Cause::kOutOfMemory. LibTorch itself throws the same type for that as for any other failure.
// Call it once, before other threads make tensors.
void ThrowBadAllocForTensors();

}  // namespace cleave
