// Selects the device on which tensors are made and models compute.
#pragma once

#include <string_view>

#include "absl/status/statusor.h"
#include "c10/core/Device.h"

namespace cleave {

// `name` is cpu, cuda, cuda:N, gpu, gpu:N, mps or auto, in any letter case. `auto` is the first of
// cuda:0, mps and cpu that is present.
// INVALID_ARGUMENT: any other name. NOT_FOUND: this build or this machine lacks the device.
absl::StatusOr<c10::Device> FindDevice(std::string_view name);

// The device of this thread's innermost DeviceScope, or else the CPU.
c10::Device CurrentDevice();

class DeviceScope {
 public:
  explicit DeviceScope(c10::Device device);
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope();

 private:
  c10::Device outer_;
};

}  // namespace cleave
