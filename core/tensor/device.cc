#include "core/tensor/device.h"

#include <algorithm>
#include <string>
#include <utility>

#include "ATen/detail/CUDAHooksInterface.h"
#include "ATen/detail/MPSHooksInterface.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"

#include "core/base/status.h"
#include "core/base/text.h"

namespace cleave {
namespace {

c10::Device& ThreadDevice() {
  thread_local c10::Device device = c10::kCPU;
  return device;
}

int CudaDevices() {
  return at::detail::getCUDAHooks().hasCUDA() ? at::detail::getCUDAHooks().deviceCount() : 0;
}

absl::Status AbsentDevice(std::string_view name, std::string_view found) {
  return Error(absl::StatusCode::kNotFound, "the device ", Quoted(name), " is not here: ", found,
               ". Use cpu or auto, or a build of Cleave and a machine that have it.");
}

}  // namespace

absl::StatusOr<c10::Device> FindDevice(std::string_view name) {
  const std::string lower = absl::AsciiStrToLower(name);
  const bool has_mps = at::detail::getMPSHooks().hasMPS();
  if (lower == "auto" && CudaDevices() > 0) return c10::Device(c10::kCUDA, 0);
  if (lower == "cpu" || lower == "cpu:0" || (lower == "auto" && !has_mps)) return c10::kCPU;
  if (lower == "mps" || lower == "auto") {
    if (has_mps) return c10::Device(c10::kMPS, 0);
    return AbsentDevice(name, "LibTorch finds no Metal device");
  }

  const std::pair<std::string, std::string> parts = absl::StrSplit(lower, absl::MaxSplits(':', 1));
  const auto& [kind, digits] = parts;
  int index = 0;
  if ((kind != "cuda" && kind != "gpu") || !std::ranges::all_of(digits, absl::ascii_isdigit) ||
      (kind != lower && !absl::SimpleAtoi(digits, &index))) {
    return Invalid("unknown device ", Quoted(name), ". Use cpu, cuda:N, gpu:N, mps or auto.");
  }
  if (index < CudaDevices()) return c10::Device(c10::kCUDA, static_cast<c10::DeviceIndex>(index));
  return AbsentDevice(name, "LibTorch finds " + Counted(CudaDevices(), "CUDA device"));
}

c10::Device CurrentDevice() { return ThreadDevice(); }

DeviceScope::DeviceScope(c10::Device device) : outer_(std::exchange(ThreadDevice(), device)) {}

DeviceScope::~DeviceScope() { ThreadDevice() = outer_; }

}  // namespace cleave
