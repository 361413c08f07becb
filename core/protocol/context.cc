#include "core/protocol/context.h"

namespace cleave {

void AddMetrics(const Metrics& metrics, google::protobuf::RepeatedPtrField<v1::Metric>& out) {
  for (const auto& [name, value] : metrics) {
    v1::Metric& metric = *out.Add();
    metric.set_name(name);
    metric.set_value(value);
  }
}

}  // namespace cleave
