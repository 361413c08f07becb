// Html as data, so that the console's script can build it with the DOM and never parses markup.
#pragma once

#include "client/report/html.h"
#include "core/base/document.h"

namespace cleave {

// A list of nodes. Each is a text, or {"tag": NAME, "attributes": {...}, "children": [...]}.
// `html` must have no Picture.
Json HtmlTree(const Html& html);

}  // namespace cleave
