// The ways in which a peer could get one field of a frame wrong.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "core/link/link.h"

namespace cleave {

// By name, such as "PREFIX: cut.shape: one fewer". At most one may be made, and changes `frame`.
using FrameEdits = std::map<std::string, std::function<void()>>;

FrameEdits EditsOf(Frame& frame, const std::string& prefix);

}  // namespace cleave
