// The Channel of `encryption: paillier`. paillier_leader.h and paillier_partner.h have its
// protocol.
#pragma once

#include "core/channel/channel.h"

namespace cleave {

const Channel& PaillierChannel();

}  // namespace cleave
