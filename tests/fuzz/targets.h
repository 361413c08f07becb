// What is fuzzed. `./run fuzz` gives these to libFuzzer, and property_test.cc to seeded mutations.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace cleave {

struct FuzzTarget {
  std::string_view name;
  // Good inputs.
  std::vector<std::string> (*seeds)();
  // OK or a refusal. INTERNAL is a fault: something threw, or a property does not hold.
  absl::Status (*run)(std::string_view input);
  // How often property_test.cc mutates each seed.
  int mutations = 500;
  // Inputs that it has to refuse, and that mutations seldom reach. May be null.
  std::vector<std::string> (*bad_inputs)() = nullptr;
};

std::span<const FuzzTarget> FuzzTargets();

// Low enough that no input is slow.
void UseFuzzingLimits();

}  // namespace cleave
