#include "core/nn/optimizers/lr_schedule.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace cleave {
namespace {

using Scheduler = decltype(LrSchedule::Stage::apply);

Scheduler MakeStepLr(Fields& args) {
  const int64_t period = args.Int("step_size", {.min = 1});
  const double gamma = args.Number("gamma", {.min = 0}, 0.1);
  return [=](double rate, int64_t done, int64_t) {
    const int64_t periods = done / period;
    return rate * std::pow(gamma, periods);
  };
}

Scheduler MakeCosineLr(Fields& args) {
  const int64_t length = args.Has("T_max") ? args.Int("T_max", {.min = 1}) : 0;
  const double least = args.Number("eta_min", {.min = 0}, 0);
  return [=](double rate, int64_t done, int64_t total) {
    const double share = static_cast<double>(done) /
                         static_cast<double>(length > 0 ? length : std::max<int64_t>(total, 1));
    return std::lerp(least, rate, (1 + std::cos(std::numbers::pi * share)) / 2);
  };
}

Scheduler MakeLinearLr(Fields& args) {
  const double first = args.Number("start_factor", {0, 1}, 1.0 / 3);
  const double last = args.Number("end_factor", {0, 1}, 1);
  const int64_t length = args.Int("total_iters", {.min = 1}, 5);
  return [=](double rate, int64_t done, int64_t) {
    const double share = static_cast<double>(std::min(done, length)) / static_cast<double>(length);
    return rate * std::lerp(first, last, share);
  };
}

struct SchedulerKind {
  std::string_view name;
  Scheduler (*make)(Fields& args);
};

constexpr SchedulerKind kSchedulerKinds[] = {
    {"StepLR", MakeStepLr},
    {"CosineAnnealingLR", MakeCosineLr},
    {"LinearLR", MakeLinearLr},
};

}  // namespace

double LrSchedule::Rate(double base, Elapsed done, Elapsed total) const {
  for (const Stage& stage : stages) {
    base = stage.by_epoch ? stage.apply(base, done.epochs, total.epochs)
                          : stage.apply(base, done.steps, total.steps);
  }
  return base;
}

LrSchedule ReadLrSchedule(Fields& args) {
  LrSchedule schedule;
  if (!args.Has("schedule")) return schedule;
  const Json& given = args.Optional("schedule");
  const Json dicts = given.is_array() ? given : Json::array({given});
  Json settled = Json::array();
  for (const Json& dict : dicts) {
    const std::string place = args.Place("schedule");
    Fields stage(dict, given.is_array() ? Indexed(place, settled.size()) : place);
    const SchedulerKind& kind = stage.Choice("scheduler", kSchedulerKinds);
    args.Fail(stage.status());
    schedule.stages.push_back(
        {kind.make(stage), stage.Word("interval", {"epoch", "step"}) == "epoch"});
    schedule.needs_horizon |= kind.make == MakeCosineLr && !stage.Has("T_max");
    args.Fail(stage.Finish());
    settled.push_back(Settled(stage));
  }
  args.Settle("schedule", settled);
  return schedule;
}

std::vector<Usage> SchedulerUsages() {
  return UsagesOf(kSchedulerKinds,
                  [](const SchedulerKind& kind, Fields& args) { kind.make(args); });
}

}  // namespace cleave
