// `protect`: what a party does to the values that it sends. docs/privacy.md is the reference.
#pragma once

#include <optional>
#include <string_view>

#include "core/base/fields.h"
#include "core/settings/cipher.h"

namespace cleave {

// In a party's block of a job.
struct Protection {
  // `dict` is at `place`, and may be null. The leader's keys differ from a partner's.
  static absl::StatusOr<Protection> Parse(const Json& dict, const std::string& place, bool leads);
  // Null if nothing is set.
  Json ToJson() const;

  bool covers_labels() const {
    return label_epsilon || gradient_noise > 0 || distance_correlation > 0;
  }

  std::optional<double> label_epsilon;
  // In multiples of the errors' own spread.
  double gradient_noise = 0;
  // The penalty's weight.
  double distance_correlation = 0;

  // The greatest length of a row of the cut.
  std::optional<double> cut_clip;
  // The noise's deviation, in multiples of that.
  double cut_noise = 0;
  double cut_delta = 1e-5;
};

// In party.yaml: the least that a party accepts of any job with other parties.
struct Mandate {
  static Mandate Read(Fields& config);

  // PERMISSION_DENIED: `given`, which is `party`'s at `place`, falls short. A peer may hear why.
  absl::Status Allow(std::string_view party, std::string_view place, bool leads,
                     const Protection& given, Cipher cipher) const;

  Protection least;
  bool encryption = false;
  // The most that all jobs together may spend of a row of one dataset, at `least.cut_delta`.
  std::optional<double> cut_epsilon;
};

}  // namespace cleave
