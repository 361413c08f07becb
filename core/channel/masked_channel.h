// The Channel of `encryption: masks`. masked_sum.h has its protocol.
#pragma once

#include "core/channel/channel.h"

namespace cleave {

const Channel& MaskedChannel();

}  // namespace cleave
