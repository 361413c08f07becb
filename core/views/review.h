// What a peer's job asks of this party's data, in words for an owner who is no ML engineer.
#pragma once

#include <string>

#include "cleave/v1/admin.pb.h"
#include "core/base/document.h"

namespace cleave {

std::string ReviewText(const v1::ReviewJobResponse& review);

// The figures, `waiting`, and `sections`: the same words as the text. Each section has a `heading`,
// `paragraphs` and perhaps a `table`, whose first row is its header.
Json ReviewJson(const v1::ReviewJobResponse& review);

}  // namespace cleave
