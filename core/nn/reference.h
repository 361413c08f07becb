// The reference page, made from the tables of layers, losses, optimizers and the like.
#pragma once

#include <string>

namespace cleave {

// Markdown. It includes any layers that this program has registered.
std::string ReferencePage();

}  // namespace cleave
