// Bounds on what a job file or a peer can make this process allocate. All are well above real use.
#pragma once

#include <cstdint>

namespace cleave {

inline constexpr int64_t kMaxDocumentBytes = int64_t{1} << 20;
inline constexpr int64_t kMaxDocumentDepth = 32;
// Values in a document once its YAML aliases are expanded.
inline constexpr int64_t kMaxDocumentValues = 200'000;

// Weights in one network, and values that one layer gives for one batch.
inline constexpr int64_t kMaxElements = int64_t{1} << 27;
inline constexpr int64_t kMaxFrameBytes = int64_t{1} << 30;
inline constexpr int64_t kMaxIds = 200'000'000;

}  // namespace cleave
