#include "core/nn/precision.h"

#include "ATen/autocast_mode.h"

namespace cleave {

PrecisionScope::PrecisionScope(const Precision& precision, c10::DeviceType device)
    : device_(device),
      was_enabled_(at::autocast::is_autocast_enabled(device)),
      was_caching_(at::autocast::is_autocast_cache_enabled()),
      former_dtype_(at::autocast::get_autocast_dtype(device)) {
  at::autocast::set_autocast_enabled(device, precision.computed != precision.stored);
  at::autocast::set_autocast_dtype(device, precision.computed);
  // Autocast's cache would keep returning a weight's old cast after the weight has been updated.
  at::autocast::set_autocast_cache_enabled(false);
}

PrecisionScope::~PrecisionScope() {
  at::autocast::set_autocast_enabled(device_, was_enabled_);
  at::autocast::set_autocast_dtype(device_, former_dtype_);
  at::autocast::set_autocast_cache_enabled(was_caching_);
}

}  // namespace cleave
