// libFuzzer's entry points. FUZZ_TARGET names the target, and the last argument is the folder of
// its corpus, to which its seeds are added.
#include <algorithm>
#include <cstdlib>
#include <iostream>

#include "tests/fuzz/targets.h"
#include "tests/support/checks.h"

namespace {

const cleave::FuzzTarget* chosen_target = nullptr;

}  // namespace

// NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer declares it so.
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  const char* const name = std::getenv("FUZZ_TARGET");  // NOLINT(concurrency-mt-unsafe)
  const auto targets = cleave::FuzzTargets();
  const auto found = std::ranges::find(targets, name ? name : "", &cleave::FuzzTarget::name);
  if (found == targets.end()) {
    std::cerr << "Set FUZZ_TARGET to one of the targets in tests/fuzz/targets.cc.\n";
    std::_Exit(2);
  }
  chosen_target = &*found;
  cleave::UseFuzzingLimits();
  const cleave::Path corpus = (*argv)[*argc - 1];
  int number = 0;
  for (const std::string& seed : found->seeds()) {
    if (!is_directory(corpus)) break;
    cleave::WriteFile(corpus / absl::StrCat("seed-", number++), seed, cleave::Readers::kAnyone)
        .IgnoreError();
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const absl::Status status = cleave::Guard(
      [&] { return chosen_target->run({reinterpret_cast<const char*>(data), size}); });
  if (!absl::IsInternal(status)) return 0;
  std::cerr << status << "\n";
  std::abort();
}
