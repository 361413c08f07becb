// One party's share of a model, in memory and as a blob.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/job/encryption.h"
#include "core/nn/blob.h"
#include "core/nn/merge.h"
#include "core/nn/task.h"
#include "core/part/bottom.h"

namespace cleave {

// A party of the job, as its leader remembers it.
struct Member {
  std::string name;
  std::string dataset;
  // 0 for a leader without a bottom model.
  int64_t cut_width = 0;
};

// The cuts as the interactive merge takes them.
Value CutTuple(const std::vector<at::Tensor>& cuts);

struct Top {
  Task task;
  std::vector<std::string> classes;
  MergeKind merge;
  // In the job's order, in which cuts merge.
  std::vector<Member> members;
  size_t leader;
  // For the interactive merge alone.
  std::optional<Model> interactive;
  Model model;
  // The column that it was trained on, and how a regression's values were scaled for that.
  std::string label;
  Scaling label_scaling;
  double threshold = kUsualThreshold;
  // Above 0, it has learnt to take zeros for a partner's cut.
  double party_dropout = 0;

  // The top model's output in eval mode, for cuts in the order in which they merge.
  absl::StatusOr<at::Tensor> Output(std::vector<at::Tensor> cuts) const;

  // What Scores gives for the top model's output, but a regression's values are float64, in the
  // label's own units.
  at::Tensor Scores(const at::Tensor& output) const;

  // The members without the leader.
  std::vector<Member> Partners() const;
  const Member& Partner(size_t partner) const {
    return members[partner >= leader ? partner + 1 : partner];
  }
  // Where the cut of one of those is among all cuts.
  size_t CutOfPartner(size_t partner) const {
    return partner >= leader && members[leader].cut_width > 0 ? partner + 1 : partner;
  }
};

struct Part {
  std::string job_id;
  // Training steps done.
  int64_t step = 0;
  std::optional<Bottom> bottom;
  // The leader's alone.
  std::optional<Top> top;
  // Between two epochs of a partner's pipeline: the parameters that training goes on from.
  NamedTensors ahead;
  // While it trains: the sample of what has crossed, which the audit judges.
  NamedTensors tape;
  Encryption encryption;
  // Under Paillier: this party's share of each partner's weight in the merge, by the partner's
  // name.
  NamedTensors shares;

  // Of what the leader merges for a partner: its cut or, under Paillier, the image of that.
  int64_t ArrivingWidth(const Member& partner) const {
    return encryption.traits().shares_weights ? encryption.out_dim : partner.cut_width;
  }

  // By the names that blobs give them: "input", "bottom", "merge" and "top".
  NamedModels Models() const;
};

// A checkpoint also has the `course` of training so far.
std::string EncodePart(const Part& part, const Json& course = nullptr);

// Fails as DecodeBlob does, and with DATA_LOSS if the blob is another job's or another step's.
absl::StatusOr<Part> DecodePart(std::string_view blob, std::string_view job_id, int64_t step,
                                Json* course = nullptr);

// The weights under PyTorch's names. It leaves out the job's id, so that equal models give equal
// files.
std::string ExportPart(const Part& part);

}  // namespace cleave
