#include "tests/fuzz/workers.h"

#include "ATen/ops/ones.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "google/protobuf/text_format.h"

#include "server/mpi/worker.h"
#include "server/workers/heartbeat.h"
#include "tests/fuzz/trained_pair.h"

namespace cleave {
namespace {

constexpr std::string_view kBetweenRequests = "\n-request-\n";

World& OneWorker() {
  setenv("UCX_TLS", "self", 1);  // NOLINT(concurrency-mt-unsafe): so that MPI opens no port.
  static World world;
  return world;
}

const v1::WorkRequest& LoadRequest() {
  static const v1::WorkRequest kRequest = [] {
    v1::WorkRequest request;
    request.add_orders()->set_load(EncodeWorkersModel(TrainedPair()[1].part().bottom.value(), {}));
    return request;
  }();
  return kRequest;
}

std::string RequestBytes(const std::string& orders, const at::Tensor& rows = {}) {
  v1::WorkRequest request;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(orders, &request));
  if (rows.defined()) request.set_tensor(EncodeRows(rows));
  return request.SerializeAsString();
}

// A worker keeps as many rows as its daemon says, which has held them against its own limits.
bool KeepsTooMuch(const v1::WorkOrder& order) {
  const v1::WorkOrder::Keep& keep = order.keep();
  const auto large = [](int64_t size) { return size > 100 || size < -100; };
  return large(keep.total_rows()) || large(keep.rows()) || keep.shape_size() > 2 ||
         std::ranges::any_of(keep.shape(), large);
}

absl::Status CheckResult(const v1::WorkOrder& last, const std::string& result) {
  if (last.has_fetch()) Must(DecodeWorkersModel(result));
  if (!last.has_score() && !last.has_forward()) return absl::OkStatus();
  const v1::WorkOrder::Batch& batch = last.has_score() ? last.score() : last.forward();
  if (Must(DecodeRows(result)).size(0) == batch.shares(0).count()) return absl::OkStatus();
  return absl::InternalError("the activations are of other rows than the batch");
}

// Has the worker keep three rows as input 1, and then sends `requests`.
std::string AfterKeep(std::vector<std::string> requests) {
  const MemoryParty& bureau = TrainedPair()[1];
  const at::Tensor rows =
      Must(bureau.part().bottom.value().preprocessing.Apply(bureau.dataset.value(), {0, 1, 2}))
          .tensor;
  const std::string keep =
      absl::StrCat("orders {keep {input: 1 total_rows: 3 rows: 3 shape: ", rows.size(1), "}}");
  requests.insert(requests.begin(), RequestBytes(keep, rows));
  return absl::StrJoin(requests, kBetweenRequests);
}

std::string BatchRequest(std::string_view kind,
                         std::string_view shares = "shares {rows: [2, 0, 1] count: 2}") {
  return RequestBytes(absl::StrCat("orders {", kind, " {input: 1 key: 'k' ", shares, "}}"));
}

}  // namespace

std::vector<std::string> WorkerSeeds() {
  return {
      "0: " + FormatHeartbeat({1, 2, "node-1", 345, "cpu", "0.1.0", 7443, "ab:cd"}),
      AfterKeep({BatchRequest("forward"), RequestBytes("orders {backward {}}", at::ones({2, 2})),
                 RequestBytes("orders {update {lr_scale: 1 other_squared_norm: 2}} "
                              "orders {average {step: 1 steps_per_epoch: 2}} orders {fetch {}}")}),
      AfterKeep({BatchRequest("score"), RequestBytes("orders {drop: 1}")}),
      LoadRequest().SerializeAsString()};
}

std::vector<std::string> BadWorkerInputs() {
  return {
      FormatHeartbeat({.rank = 2, .workers = 2}),
      FormatHeartbeat({.rank = -1, .workers = 2}),
      RequestBytes("orders {keep {total_rows: 1 rows: 90 shape: 90}}"),
      RequestBytes("orders {keep {total_rows: 1 rows: -1 shape: 1}}"),
      AfterKeep({BatchRequest("score", "")}),
      AfterKeep({BatchRequest("score", "shares {rows: 0 count: 1} shares {}")}),
      AfterKeep({BatchRequest("score", "shares {rows: -1 count: 1}")}),
      AfterKeep({BatchRequest("score", "shares {rows: 0 count: -1}")}),
      AfterKeep({BatchRequest("forward", "shares {rows: [0, 1] count: 9999999999}")}),
      AfterKeep({BatchRequest("forward"), RequestBytes("orders {backward {}}", at::ones({1, 2}))})};
}

absl::Status RunWorkerMessages(std::string_view input) {
  if (const std::optional<WorkerFacts> facts = ParseHeartbeat(input)) {
    return ParseHeartbeat(FormatHeartbeat(*facts)) == facts
               ? absl::OkStatus()
               : absl::InternalError("the heartbeat does not read back");
  }
  UseComputeThreads(1);
  World& world = OneWorker();
  Worker worker(world);
  const auto run = [&](const v1::WorkRequest& request) {
    std::string orders = request.SerializeAsString();
    world.BeginRequest(orders);
    return worker.Run(request);
  };
  if (run(LoadRequest()).has_failure()) return absl::InternalError("it takes no more requests");
  absl::Status outcome;
  for (const std::string_view bytes : absl::StrSplit(input, kBetweenRequests)) {
    v1::WorkRequest request;
    if (!request.ParseFromString(bytes) || request.orders().empty()) return Invalid("no request");
    if (std::ranges::any_of(request.orders(), KeepsTooMuch)) return Invalid("too many values");
    const v1::WorkResponse response = run(request);
    if (response.has_failure()) {
      outcome.Update(Invalid("it failed: ", DecodeFailure(response.failure()).message()));
    } else {
      ABSL_RETURN_IF_ERROR(CheckResult(*request.orders().rbegin(), response.result()));
    }
  }
  return outcome;
}

}  // namespace cleave
