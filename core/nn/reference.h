// The reference page, made from the tables of layers, losses, optimizers and the like.
#pragma once

#include <string>

namespace cleave {

// Markdown. It lists the layers that this program has registered too.
std::string ReferencePage();

}  // namespace cleave
