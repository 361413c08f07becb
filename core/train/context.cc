#include "core/train/context.h"

namespace cleave {

void AddMetrics(const Metrics& metrics, google::protobuf::RepeatedPtrField<v1::Metric>& out) {
  for (const auto& [name, value] : metrics) {
    v1::Metric& metric = *out.Add();
    metric.set_name(name);
    metric.set_value(value);
  }
}

CheckpointSettings CheckpointSettingsOf(const TrainContext& context) {
  return {context.job_id, context.round, context.checkpoints, context.checkpoint_interval,
          [&reporter = context.reporter](const std::string& note) { reporter.Note(note); }};
}

}  // namespace cleave
