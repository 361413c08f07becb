// What the bytes of worker.proto hold, for the daemon and its workers alike.
#pragma once

#include <string>
#include <string_view>

#include "cleave/v1/worker.pb.h"
#include "core/nn/blob.h"
#include "core/part/bottom.h"

namespace cleave {

// All that workers get of a part.
struct WorkersModel {
  Bottom bottom;
  // Its entries of Part::average.
  NamedTensors average;
};

// By their names in a blob.
NamedModels ModelsOfBottom(const Bottom& bottom);

// `average` may be the whole part's.
std::string EncodeWorkersModel(const Bottom& bottom, const NamedTensors& average);
absl::StatusOr<WorkersModel> DecodeWorkersModel(std::string_view bytes);

std::string EncodeRows(const at::Tensor& rows);
absl::StatusOr<at::Tensor> DecodeRows(std::string_view bytes);

// They keep the cause and the message for peers.
v1::WorkResponse::Failure EncodeFailure(const absl::Status& status);
absl::Status DecodeFailure(const v1::WorkResponse::Failure& failure);

}  // namespace cleave
