// Recognises columns that are ids in disguise, such as an account number beside the customer's id.
// A model can only memorise them, or learn from the order in which rows were recorded.
#pragma once

#include "core/data/dataset.h"

namespace cleave {

// Whether hardly any value of `column` repeats among the ids of `dataset`, and chance does not
// explain that. A table of under 50 ids has too few to tell.
bool LooksLikeId(const Dataset& dataset, const Column& column);

}  // namespace cleave
