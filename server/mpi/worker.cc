#include "server/mpi/worker.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "ATen/ops/cat.h"
#include "ATen/ops/constant_pad_nd.h"
#include "ATen/ops/empty.h"
#include "ATen/ops/full.h"
#include "absl/cleanup/cleanup.h"

#include "core/base/status.h"
#include "core/base/stopwatch.h"
#include "core/train/averaging.h"
#include "core/train/bottom_runner.h"

namespace cleave {
namespace {

Shape CountsOf(const v1::WorkOrder::Batch& batch) {
  Shape counts(batch.shares_size());
  std::ranges::transform(batch.shares(), counts.begin(), &v1::WorkOrder::Share::count);
  return counts;
}

// Adds to `seconds` the time until the result ends, less that in which the workers exchanged.
auto CountComputing(const World& world, double& seconds) {
  return absl::Cleanup([&world, &seconds, watch = Stopwatch(), before = world.seconds()] {
    seconds += watch.seconds() - (world.seconds() - before);
  });
}

// In which gradients travel and are added up.
c10::ScalarType SummedAs(const Model& model) {
  return c10::promoteTypes(model.network().dtype(), at::kFloat);
}

}  // namespace

v1::WorkResponse Worker::Run(const v1::WorkRequest& request) {
  v1::WorkResponse response;
  const absl::Status outcome = world_.Agree(Guard([&]() -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(const at::Tensor rows,
                          request.tensor().empty() ? at::Tensor() : DecodeRows(request.tensor()));
    for (const v1::WorkOrder& order : request.orders())
      ABSL_RETURN_IF_ERROR(Do(order, rows, response));
    return absl::OkStatus();
  }));
  if (!outcome.ok()) *response.mutable_failure() = EncodeFailure(outcome);
  for (const World::Totals& own : world_.totals()) {
    v1::WorkResponse::Totals& totals = *response.add_totals();
    totals.set_pass_seconds(own.pass_seconds);
    totals.set_update_seconds(own.update_seconds);
    totals.set_table_bytes(own.table_bytes);
  }
  return response;
}

absl::Status Worker::Do(const v1::WorkOrder& order, const at::Tensor& rows,
                        v1::WorkResponse& response) {
  if (order.has_keep()) return Keep(order.keep(), rows);
  if (order.has_score()) return Score(order.score(), response);
  if (order.has_forward()) return Forward(order.forward(), response);
  if (order.has_backward()) return Backward(rows, response);
  if (order.has_drop()) inputs_.erase(order.drop());
  if (order.has_load()) {
    model_.reset();
    ABSL_ASSIGN_OR_RETURN(model_, DecodeWorkersModel(order.load()));
  }
  if (order.has_fetch() && world_.rank() == 0)
    response.set_result(EncodeWorkersModel(bottom(), model_.value().average));
  const auto timed = CountComputing(world_, world_.own_totals().update_seconds);
  if (order.has_update()) {
    const v1::WorkOrder::Update& update = order.update();
    UpdateOrSkip(bottom().Models(), update.skip(), update.lr_scale(), update.other_squared_norm());
  }
  // Only the first worker's is ever fetched.
  if (order.has_average() && world_.rank() == 0) {
    UpdateAverage(ModelsOfBottom(bottom()), order.average().step(),
                  order.average().steps_per_epoch(), model_.value().average);
  }
  return absl::OkStatus();
}

absl::Status Worker::Keep(const v1::WorkOrder::Keep& order, const at::Tensor& rows) {
  TableShare& share = inputs_.try_emplace(order.input(), world_, order).first->second;
  int64_t bytes = 0;
  for (const auto& [id, own] : inputs_) bytes += own.bytes();
  world_.own_totals().table_bytes = std::max(world_.own_totals().table_bytes, bytes);
  return share.Keep(order, rows);
}

absl::Status Worker::ReturnCuts(const at::Tensor& own, const Shape& counts,
                                v1::WorkResponse& response) {
  ABSL_ASSIGN_OR_RETURN(const at::Tensor all, GatherRows(world_, own, counts));
  if (world_.rank() == 0) response.set_result(EncodeRows(all));
  return absl::OkStatus();
}

absl::Status Worker::Score(const v1::WorkOrder::Batch& batch, v1::WorkResponse& response) {
  ABSL_ASSIGN_OR_RETURN(const Value x, inputs_.at(batch.input()).Collect(batch));
  ABSL_ASSIGN_OR_RETURN(const at::Tensor cut,
                        x.tensor.size(0) > 0 ? bottom().Cut(x) : EmptyPlain({0, 1}));
  return ReturnCuts(cut, CountsOf(batch), response);
}

absl::Status Worker::Forward(const v1::WorkOrder::Batch& batch, v1::WorkResponse& response) {
  ABSL_ASSIGN_OR_RETURN(const Value x, inputs_.at(batch.input()).Collect(batch));
  const Shape counts = CountsOf(batch);
  const auto own = counts.begin() + world_.rank();
  const auto sum = [this](const at::Tensor& values) -> absl::StatusOr<at::Tensor> {
    const at::Tensor total = values.cpu().clone(at::MemoryFormat::Contiguous);
    ABSL_RETURN_IF_ERROR(world_.SumInPlace(total));
    return total.to(values.device());
  };
  const BatchShare share = {std::reduce(counts.begin(), counts.end()),
                            std::reduce(counts.begin(), own), *own, sum};
  Digest key;
  batch.key().copy(reinterpret_cast<char*>(key.data()), key.size());

  // What `cut_noise` does about a bad row concerns the whole batch, and is left to the daemon.
  double& noise = bottom().protection.cut_noise;
  const bool noisy = noise > 0;
  const absl::Cleanup restore = [&noise, before = std::exchange(noise, 0)] { noise = before; };
  const auto timed = CountComputing(world_, world_.own_totals().pass_seconds);
  const ShareScope scope(share);
  ABSL_ASSIGN_OR_RETURN(BottomPass pass, bottom().Forward(x, Key(key)));
  if (noisy && !AllFinite(pass.cut())) return Invalid("a row's activations are not finite.");
  ABSL_RETURN_IF_ERROR(ReturnCuts(pass.cut(), counts, response));
  passes_.push_back({std::move(pass), share, counts});
  return absl::OkStatus();
}

absl::Status Worker::Backward(const at::Tensor& gradient, v1::WorkResponse& response) {
  KeptPass kept = std::move(passes_.at(0));
  passes_.pop_front();
  const at::Tensor cut = kept.pass.cut();
  const c10::ScalarType dtype = SummedAs(bottom().model);
  ABSL_ASSIGN_OR_RETURN(
      const at::Tensor own,
      ScatterRows(world_,
                  gradient.defined() ? gradient.to(dtype) : at::empty({0, cut.size(1)}, dtype),
                  kept.counts));
  {
    const auto timed = CountComputing(world_, world_.own_totals().pass_seconds);
    const ShareScope scope(kept.share);
    const at::Tensor filled = at::constant_pad_nd(own, {0, 0, 0, cut.size(0) - own.size(0)});
    ABSL_RETURN_IF_ERROR(std::move(kept.pass).Backward(filled.to(cut.device())));
  }
  ABSL_ASSIGN_OR_RETURN(const bool overflowed, SumGradients());
  response.set_overflowed(overflowed);
  response.set_squared_norm(Model::ClippedSquaredNorm(bottom().Models()));
  return absl::OkStatus();
}

absl::StatusOr<bool> Worker::SumGradients() {
  const std::vector<Model*> models = bottom().Models();
  const c10::ScalarType dtype = SummedAs(bottom().model);
  std::vector<NamedTensors> gradients;
  std::vector<at::Tensor> flat;
  for (const Model* model : models) {
    for (const auto& [name, gradient] : gradients.emplace_back(model->gradients()))
      flat.push_back(gradient.flatten().to(at::kCPU, dtype));
  }
  flat.push_back(at::full({1}, std::ranges::count_if(models, &Model::overflowed), dtype));
  const at::Tensor sums = at::cat(flat);
  ABSL_RETURN_IF_ERROR(world_.SumInPlace(sums));
  int64_t start = 0;
  for (size_t i = 0; i < models.size(); ++i) {
    for (auto& [name, gradient] : gradients[i]) {
      gradient =
          sums.narrow(0, start, gradient.numel()).view(gradient.sizes()).to(gradient.options());
      start += gradient.numel();
    }
    models[i]->SetGradients(gradients[i]);
  }
  return sums[start].is_nonzero();
}

}  // namespace cleave
