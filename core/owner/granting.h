// Turns the terms that an owner asks for into a grant, for the CLI and the console alike.
#pragma once

#include <string>
#include <vector>

#include "core/party/folder.h"

namespace cleave {

struct GrantRequest {
  std::string peer;
  std::string dataset;
  // The terms that the owner gives, named and written as in Grant::Terms. `expires` may also be a
  // date. The caller has checked any `bottom` and `optimizer`, which takes LibTorch.
  Json terms = Json::object();
  // Whether the other terms are the earlier grant's. Otherwise they are the level's defaults.
  bool amend = false;
};

struct GrantChange {
  Grant grant;
  // A line for each term in which it allows more than the earlier grant did.
  std::vector<std::string> widenings;
  // What the owner may have overlooked. It may be empty.
  std::string caution;
};

// The option of `cleave grant` that sets a term, and by which messages name it.
std::string OptionOfTerm(std::string term);

// What MakeGrant would do. It changes nothing.
absl::StatusOr<GrantChange> PreviewGrant(const PartyFolder& party, const GrantRequest& request);

// Stores the grant in place of any earlier one, with an entry in the audit log.
absl::StatusOr<GrantChange> MakeGrant(const PartyFolder& party, const GrantRequest& request);

}  // namespace cleave
