// An owner's rule for making its ids comparable with those of other parties.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace cleave {

class IdRule {
 public:
  // Each of `steps` is fold-case, strip-zeros, digits or prefix/OLD/NEW. After "COLUMN:" it is for
  // that one of the id `columns` alone. They run in their order.
  static absl::StatusOr<IdRule> Parse(std::span<const std::string> steps,
                                      std::span<const std::string> columns);

  // What `cell` of the id column number `part` is compared as. Empty for a blank one.
  std::string Apply(size_t part, std::string_view cell) const;

  // The same for a whole id that a caller gives, as Dataset::Id and Dataset::Key are for a row.
  // INVALID_ARGUMENT: it is blank, or has another number of parts.
  absl::StatusOr<std::string> KeyOf(std::string_view id) const;

 private:
  using Step = std::function<void(std::string& id)>;

  // For each column.
  std::vector<std::vector<Step>> steps_;
};

// An id without its content: each digit is 9, but a first zero stays, and each letter is A or a.
std::string IdShape(std::string_view id);

}  // namespace cleave
