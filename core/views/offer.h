// Formats what a peer has granted to this party, as text and JSON.
#pragma once

#include <string>

#include "cleave/v1/offer.pb.h"
#include "core/base/document.h"

namespace cleave {

std::string OfferText(const std::string& peer, const v1::Offer& offer);
Json OfferJson(const v1::Offer& offer);

}  // namespace cleave
