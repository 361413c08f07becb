// Makes running out of memory in LibTorch recognisable.
#pragma once

namespace cleave {

// After this call, a failed allocation of a CPU tensor throws std::bad_alloc, which Guard reports
// as Cause::kOutOfMemory. By default LibTorch throws the same type as for any other failure. Call
// it once, before other threads make tensors.
void ThrowBadAllocForTensors();

}  // namespace cleave
