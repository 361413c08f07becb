// What a cell's text means.
#pragma once

#include <string_view>

namespace cleave {

// Empty, or one of the usual spellings of a gap: NA, N/A, #N/A, NaN, null and ?, in any case.
bool IsGap(std::string_view cell);

// Whether a cell that ParseNumber refuses is still meant as a number: "1,5", "1,200", "12%", "inf".
bool ResemblesNumber(std::string_view cell);

// What to say of a cell that should be a number.
inline constexpr std::string_view kNotANumber =
    "is not a finite number written like 1234.5, with a point and no separators or units.";

}  // namespace cleave
