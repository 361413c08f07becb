// Calls Score on a Unix socket, or answers it with nothing.
//
//   bench_caller SOCKET                                          serves until it is killed
//   bench_caller SOCKET MODEL IDS CALLERS ROWS SECONDS REASONS   prints each call's seconds
//
// Each caller asks for ROWS random ids below IDS, and fails on a row that is not ok.
#include <future>
#include <iostream>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "grpcpp/create_channel.h"
#include "grpcpp/server.h"
#include "grpcpp/server_builder.h"

#include "cleave/v1/admin.grpc.pb.h"
#include "core/base/status.h"
#include "core/base/stopwatch.h"

namespace cleave {
namespace {

class Bare final : public v1::AdminService::Service {
 public:
  grpc::Status Score(grpc::ServerContext*, const v1::ScoreRequest*, v1::ScoreResponse*) override {
    return grpc::Status::OK;
  }
};

absl::StatusOr<std::vector<double>> CallInTurn(v1::AdminService::Stub& stub, std::span<char*> args,
                                               int seed) {
  std::mt19937 random(seed);
  const uint64_t ids = std::stoull(args[3]);
  const int rows = std::stoi(args[5]);
  std::vector<double> times;
  for (const Stopwatch all; all.seconds() < std::stod(args[6]);) {
    v1::ScoreRequest request;
    request.set_model(args[2]);
    request.set_reasons(std::stoi(args[7]));
    for (int i = 0; i < rows; ++i) request.add_ids(std::to_string(random() % ids));
    grpc::ClientContext context;
    v1::ScoreResponse response;
    const Stopwatch one;
    const grpc::Status status = stub.Score(&context, request, &response);
    times.push_back(one.seconds());
    if (!status.ok()) return Refused(status.error_message());
    for (const v1::Prediction& row : response.rows()) {
      if (row.status() != v1::ROW_STATUS_OK) return Refused(row.reason());
    }
  }
  return times;
}

absl::Status Run(std::span<char*> args) {
  if (args.size() != 2 && args.size() != 8) return Invalid("expected one argument, or seven.");
  const std::string address = absl::StrCat("unix:", args[1]);
  if (args.size() == 2) {
    Bare bare;
    const auto server = grpc::ServerBuilder()
                            .AddListeningPort(address, grpc::InsecureServerCredentials())
                            .RegisterService(&bare)
                            .BuildAndStart();
    if (!server) return Refused("cannot listen on ", address);
    server->Wait();
  }
  const auto stub =
      v1::AdminService::NewStub(grpc::CreateChannel(address, grpc::InsecureChannelCredentials()));
  std::vector<std::future<absl::StatusOr<std::vector<double>>>> callers(std::stoi(args[4]));
  for (int seed = 0; auto& caller : callers) {
    caller = std::async(std::launch::async, CallInTurn, std::ref(*stub), args, ++seed);
  }
  for (auto& caller : callers) {
    ABSL_ASSIGN_OR_RETURN(const std::vector<double> times, caller.get());
    for (const double seconds : times) std::cout << seconds << "\n";
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace cleave

int main(int argc, char** argv) {
  const absl::Status status =
      cleave::Guard([&] { return cleave::Run({argv, static_cast<size_t>(argc)}); });
  if (!status.ok()) std::cerr << status << "\n";
  return status.ok() ? 0 : 1;
}
