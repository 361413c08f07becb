#include "server/workers/worker_runner.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "core/base/quotas.h"
#include "core/base/status.h"
#include "core/base/stopwatch.h"
#include "core/base/text.h"
#include "core/base/unicode.h"
#include "core/train/averaging.h"
#include "server/workers/messages.h"
#include "server/workers/suitability.h"
#include "server/workers/worker_input.h"

namespace cleave {
namespace {

// `seconds` is what the daemon has waited for them, and `divided` a worker's mean time in passes.
// Twice the workers would save half of that, and add to the rest.
std::string WorkersAdvice(const WorkersConfig& config, double seconds, double divided) {
  if (seconds < 1) return "";
  const auto cpus = static_cast<int64_t>(UsableCpus());
  if (config.local() && (config.count + 1) * config.threads > cpus) {
    return absl::StrCat("More workers on this machine would make this job slower, as it has only ",
                        Counted(cpus, "processor"), ".",
                        2 * divided < seconds ? " Fewer may make it faster." : "");
  }
  if (2 * divided >= seconds) return "";
  return "More workers would make this job slower: they spend less time computing than exchanging "
         "and updating. Use fewer, or raise train.batch_size.";
}

class WorkerRunner final : public BottomRunner {
 public:
  explicit WorkerRunner(std::shared_ptr<WorkerGroup> group) : group_(std::move(group)) {}

  absl::StatusOr<Input> Prepare(const Preprocessing& preprocessing, const Dataset& dataset,
                                const Rows& rows, const BadRow& bad) override {
    return WorkerInput::DealOut(group_, ++inputs_, preprocessing, dataset, rows, bad);
  }

  absl::StatusOr<at::Tensor> Forward(Part& part, const Input& input, const at::Tensor& positions,
                                     const Key& key) override {
    Bottom& bottom = part.bottom.value();
    if (!std::exchange(loaded_, true)) {
      ABSL_RETURN_IF_ERROR(CheckSuitsWorkers(bottom.model.network()));
      group_->Order().set_load(EncodeWorkersModel(bottom, part.average));
    }
    v1::WorkOrder::Batch& batch = *group_->Order().mutable_forward();
    batch = dynamic_cast<const WorkerInput&>(*input.remote()).Divide(positions, true);
    batch.set_key(AsChars(key.bytes()));
    const absl::StatusOr<v1::WorkResponse> response = TimedCall();
    learns_.push_back(response.ok());
    if (response.ok()) return DecodeRows(response->result());
    if (bottom.protection.cut_noise == 0) return response.status();
    // No row may fail the job, so the daemon does as Bottom::Forward does then. If the workers are
    // lost, Fetch says so.
    ABSL_RETURN_IF_ERROR(Fetch(part));
    ABSL_ASSIGN_OR_RETURN(const BottomPass pass, bottom.Forward(input.Select(positions), key));
    return pass.cut();
  }

  absl::StatusOr<Gradients> Backward(Part& /*part*/, const at::Tensor& gradient) override {
    const bool learns = learns_.front();
    learns_.pop_front();
    if (!learns) return Gradients{.learnt = false};
    group_->Order().mutable_backward();
    ABSL_ASSIGN_OR_RETURN(const v1::WorkResponse response, TimedCall(gradient));
    squared_norm_ = response.squared_norm();
    return Gradients{.overflowed = response.overflowed()};
  }

  // The workers' part of these two goes with the next call.
  void Update(Part& /*part*/, std::vector<Model*> others, bool skip, double lr_scale) override {
    v1::WorkOrder::Update& update = *group_->Order().mutable_update();
    update.set_skip(skip);
    update.set_lr_scale(lr_scale);
    update.set_other_squared_norm(Model::ClippedSquaredNorm(others));
    UpdateOrSkip(others, skip, lr_scale, std::exchange(squared_norm_, 0));
  }

  void Average(Part& part, int64_t steps_per_epoch) override {
    NamedModels here = part.Models();
    if (loaded_) {
      for (const auto& [name, model] : ModelsOfBottom(part.bottom.value())) here.erase(name);
      v1::WorkOrder::Average& average = *group_->Order().mutable_average();
      average.set_step(part.step);
      average.set_steps_per_epoch(steps_per_epoch);
    }
    UpdateAverage(here, part.step, steps_per_epoch, part.average);
  }

  absl::Status Fetch(Part& part) override {
    if (!loaded_) return absl::OkStatus();
    group_->Order().mutable_fetch();
    ABSL_ASSIGN_OR_RETURN(const v1::WorkResponse response, group_->Call());
    ABSL_ASSIGN_OR_RETURN(WorkersModel fetched, DecodeWorkersModel(response.result()));
    Bottom& bottom = part.bottom.value();
    bottom.model = std::move(fetched.bottom.model);
    bottom.embeddings = std::move(fetched.bottom.embeddings);
    for (auto& [name, values] : fetched.average) part.average[name] = std::move(values);
    return absl::OkStatus();
  }

  absl::Status Recall(Part& part) override {
    absl::Status fetched = Fetch(part);
    loaded_ = false;
    return fetched;
  }

  void AddTiming(double seconds, v1::Timing& timing) const override {
    double divided = 0;
    for (int i = 0; i < totals_.size(); ++i) {
      const WorkerFacts& worker = group_->workers()[i];
      v1::WorkerTime& time = *timing.add_workers();
      time.set_host(Printable(worker.host));
      time.set_pid(worker.pid);
      time.set_device(Printable(worker.device));
      time.set_compute_seconds(
          std::min(totals_[i].pass_seconds() + totals_[i].update_seconds(), seconds));
      time.set_waiting_seconds(seconds - time.compute_seconds());
      time.set_table_bytes(totals_[i].table_bytes());
      divided += totals_[i].pass_seconds() / totals_.size();
    }
    const std::string advice = WorkersAdvice(group_->config(), called_seconds_, divided);
    if (!advice.empty())
      absl::StrAppend(timing.mutable_advice(), timing.advice().empty() ? "" : " ", advice);
  }

 private:
  absl::StatusOr<v1::WorkResponse> TimedCall(const at::Tensor& rows = {}) {
    const Stopwatch watch;
    absl::StatusOr<v1::WorkResponse> response = group_->Call(rows);
    called_seconds_ += watch.seconds();
    if (response.ok()) totals_ = response->totals();
    return response;
  }

  const std::shared_ptr<WorkerGroup> group_;
  int64_t inputs_ = 0;
  // Whether the workers have the model that is being trained.
  bool loaded_ = false;
  // For each pass in flight, oldest first: whether the workers have it.
  std::deque<bool> learns_;
  // Of their gradients since the last update.
  double squared_norm_ = 0;
  double called_seconds_ = 0;
  google::protobuf::RepeatedPtrField<v1::WorkResponse::Totals> totals_;
};

}  // namespace

std::shared_ptr<BottomRunner> RunnerOnWorkers(const WorkersConfig& config, std::stop_token stop,
                                              std::unique_ptr<JobSlots::Ticket> slot) {
  if (config.count == 0) return nullptr;
  return std::make_shared<WorkerRunner>(
      std::make_shared<WorkerGroup>(config, std::move(stop), std::move(slot)));
}

}  // namespace cleave
