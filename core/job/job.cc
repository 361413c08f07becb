#include "core/job/job.h"

#include <algorithm>
#include <utility>

#include "core/base/fields.h"
#include "core/base/limits.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/base/unicode.h"
#include "core/job/plan.h"

namespace cleave {
namespace {

constexpr struct {
  std::string_view name;
  Preprocess mode;
} kPreprocessModes[] = {{"auto", Preprocess::kAuto}, {"none", Preprocess::kNone}};

std::string ReadJobName(Fields& fields) {
  std::string name = fields.Text("name", "job");
  if (name.size() > 200 || name.find('\n') != std::string::npos || Printable(name) != name) {
    fields.Fail("name", "expected one line of at most 200 bytes, without control characters.");
  }
  return name;
}

absl::StatusOr<TrainSettings> ParseTrainSettings(const Json& dict) {
  Fields fields(dict, "train");
  TrainSettings train;
  train.epochs = fields.Int("epochs", {0, 1'000'000}, train.epochs);
  train.batch_size = fields.Int("batch_size", {}, train.batch_size);
  if (train.batch_size < 1 && train.batch_size != TrainSettings::kAllRows) {
    fields.Fail("batch_size", "expected a number of rows of at least 1, or -1 for all rows.");
  }
  train.shuffle = fields.Bool("shuffle", train.shuffle);
  train.validation = fields.Number("validation", {0, 1}, train.validation);
  if (train.validation == 1) {
    fields.Fail("validation", "that leaves no rows to train on. Use a share such as 0.2.");
  }
  train.precision = fields.Choice("precision", kPrecisions, kFloat32.name);
  if (fields.Int("pipeline", {.min = 1}, 1) != 1) {
    fields.Fail("pipeline", "this release keeps one batch in flight. Use pipeline: 1.");
  }
  if (fields.Text("wire", "float32") != "float32") {
    fields.Fail("wire", "this release sends exact values only. Use wire: float32.");
  }
  ABSL_RETURN_IF_ERROR(fields.Finish());
  return train;
}

// In a job, -1 stands for the steps of a sequence.
Shape ReadRowShape(Fields& fields) {
  Shape shape = fields.Ints("shape", {-1, kMaxElements});
  if (!shape.empty() && shape[0] == -1) shape[0] = kSteps;
  if (AxisOf(0, shape) || AxisOf(-1, shape) || shape.size() > 8 ||
      KnownElements(shape) > kMaxElements) {
    fields.Fail("shape",
                "expected the sizes of one row, as in [1, 28, 28]. Only the first may be "
                "-1, for sequences of different lengths.");
  }
  return shape;
}

absl::StatusOr<PartyBlock> ParsePartyBlock(const Json& dict, const std::string& place,
                                           const Optimizer& optimizer) {
  Fields fields(dict, place);
  PartyBlock block = {.place = place, .optimizer = optimizer};
  block.name = fields.Name("name", "party's name");
  block.dataset = fields.Name("dataset", "dataset's name, which is never a path");
  if (fields.Has("label")) block.label = fields.Text("label");
  if (fields.Has("positive")) block.positive = fields.Text("positive");
  block.columns = fields.Texts("columns");
  block.exclude = fields.Texts("exclude");
  block.form = {fields.Choice("preprocess", kPreprocessModes, "auto").mode, ReadRowShape(fields)};
  if (fields.Has("weights"))
    block.weights = fields.Name("weights", "name of weights, which is never a path");
  block.bottom = fields.Optional("bottom");
  const Json& own_optimizer = fields.Optional("optimizer");

  if (block.positive && !block.label) fields.Fail("positive", "it goes beside the label. Move it.");
  if (fields.Has("columns") && block.columns.empty()) {
    fields.Fail("columns", "the list is empty. Name columns, or leave it out to use them all.");
  }
  if (!block.columns.empty() && block.bottom.is_null()) {
    fields.Fail("columns", "without a bottom model they would not be used. Add bottom.");
  }
  ABSL_RETURN_IF_ERROR(fields.Finish());
  if (!own_optimizer.is_null()) {
    ABSL_ASSIGN_OR_RETURN(block.optimizer,
                          ParseOptimizer(own_optimizer, fields.Place("optimizer")));
  }
  return block;
}

absl::Status CheckHasBottom(const PartyBlock& block) {
  if (!block.bottom.is_null()) return absl::OkStatus();
  return Invalid(block.place, ": ", block.name, " has no bottom model, and only a leader with ",
                 "partners can do without. Add bottom: [{layer: Linear, out_features: 16}].");
}

absl::Status ParseParties(const Json& dicts, const Optimizer& optimizer, Job& job) {
  if (!dicts.is_array()) {
    return Invalid("parties: expected a list, as in [{name: bank, dataset: loans, label: y}], but ",
                   "found ", Described(dicts), ".");
  }
  std::optional<size_t> leader;
  for (const Json& dict : dicts) {
    ABSL_ASSIGN_OR_RETURN(PartyBlock block,
                          ParsePartyBlock(dict, Indexed("parties", job.parties.size()), optimizer));
    if (std::ranges::find(job.parties, block.name, &PartyBlock::name) != job.parties.end()) {
      return Invalid(block.place, ".name: ", block.name, " is listed twice. Give each party once.");
    }
    if (block.label && leader) {
      return Invalid(block.place, ".label: ", job.parties[*leader].name,
                     " has a label already, and only one party leads. Remove one.");
    }
    if (block.positive && job.task != Task::kBinary) {
      return Invalid(block.place, ".positive: only a binary task has a positive class. Remove it.");
    }
    if (block.label) leader = job.parties.size();
    job.parties.push_back(std::move(block));
  }
  if (!leader)
    return Invalid("parties: none has a label. Add label: COLUMN to the one that leads.");
  job.leader = *leader;
  for (const PartyBlock& block : job.parties) {
    if (!block.label || job.parties.size() == 1) ABSL_RETURN_IF_ERROR(CheckHasBottom(block));
  }
  return absl::OkStatus();
}

absl::Status ParseMerge(const Json& dict, Job& job) {
  Fields fields(dict, "merge");
  job.merge = fields.Choice("kind", kMerges, "concat").kind;
  if (job.merge != MergeKind::kInteractive) return fields.Finish();
  job.merge_layer = {{"layer", "InteractiveLayer"}};
  for (const char* key : {"out_dim", "activation", "dropout", "bias", "initializer", "trainable"}) {
    if (fields.Has(key) || fields.IsNull(key)) job.merge_layer[key] = fields.Optional(key);
  }
  // As in FATE, whatever the job's optimizer is.
  job.merge_optimizer = {{"optimizer", "SGD"}, {"lr", fields.Number("lr", {.min = 0}, 0.9)}};
  return fields.Finish();
}

// Checks the networks as far as the job alone fixes their sizes, and settles the loss.
absl::Status CheckNetworks(const Json& loss, Job& job) {
  ABSL_ASSIGN_OR_RETURN(const JobPlan plan, PlanJob(job, InputsOf(job)));
  const Network& top = plan.leader.top;
  ABSL_ASSIGN_OR_RETURN(job.loss,
                        ParseLoss(loss.is_null() ? DefaultLoss(job.task, top) : loss, "loss"));
  return CheckFit(job.task, top, job.loss, kUnknown);
}

}  // namespace

absl::StatusOr<Job> ParseJob(const Json& document) {
  if (document.contains("component_parameters")) {
    return Invalid("it is a FATE job conf. Make a job of it with `cleave import`.");
  }
  Fields fields(document, "");
  Job job;
  job.name = ReadJobName(fields);
  job.task = fields.Choice("task", kTasks).task;
  job.seed = fields.Int("seed", {}, 0);
  const Json& parties = fields.Required("parties", "[{name: bank, dataset: loans, label: y}]");
  const Json& merge = fields.Optional("merge");
  job.top = fields.Required("top", "[{layer: Linear, out_features: 1}]");
  const Json& loss = fields.Optional("loss");
  const Json& optimizer_dict = fields.Optional("optimizer");
  const Json& train = fields.Optional("train");
  ABSL_RETURN_IF_ERROR(fields.Finish());

  ABSL_ASSIGN_OR_RETURN(const Optimizer optimizer, ParseOptimizer(optimizer_dict, "optimizer"));
  ABSL_RETURN_IF_ERROR(ParseParties(parties, optimizer, job));
  ABSL_RETURN_IF_ERROR(ParseMerge(merge, job));
  ABSL_ASSIGN_OR_RETURN(job.train, ParseTrainSettings(train));
  ABSL_RETURN_IF_ERROR(CheckNetworks(loss, job));
  return job;
}

Assignment AssignmentOf(const Job& job, size_t party) {
  return {job.name, job.seed, job.train, party, job.parties[party]};
}

std::string EncodeAssignment(const Assignment& assignment) {
  const PartyBlock& block = assignment.block;
  const TrainSettings& train = assignment.train;
  Shape shape = block.form.shape;
  std::ranges::replace(shape, kSteps, -1);
  const Json document = {
      {"name", assignment.job_name},
      {"seed", assignment.seed},
      {"train",
       {{"epochs", train.epochs},
        {"batch_size", train.batch_size},
        {"shuffle", train.shuffle},
        {"validation", train.validation},
        {"precision", train.precision.name}}},
      {"position", assignment.position},
      {"optimizer", block.optimizer.dict},
      {"party",
       {{"name", block.name},
        {"dataset", block.dataset},
        {"columns", block.columns.empty() ? Json() : Json(block.columns)},
        {"exclude", block.exclude},
        {"preprocess", kPreprocessModes[static_cast<size_t>(block.form.mode)].name},
        {"shape", shape},
        {"weights", block.weights ? Json(*block.weights) : Json()},
        {"bottom", block.bottom}}},
  };
  return document.dump();
}

absl::StatusOr<Assignment> DecodeAssignment(std::string text) {
  ABSL_ASSIGN_OR_RETURN(const Json document, At("the assignment", ParseDocument(std::move(text))));
  Fields fields(document, "");
  Assignment assignment = {.job_name = ReadJobName(fields), .seed = fields.Int("seed", {})};
  const Json& train = fields.Optional("train");
  assignment.position = fields.Int("position", {.min = 0});
  const std::string place = Indexed("parties", assignment.position);
  const Json& optimizer_dict = fields.Optional("optimizer");
  const Json& party = fields.Optional("party");
  ABSL_RETURN_IF_ERROR(fields.Finish());

  ABSL_ASSIGN_OR_RETURN(assignment.train, ParseTrainSettings(train));
  ABSL_ASSIGN_OR_RETURN(const Optimizer optimizer, ParseOptimizer(optimizer_dict, "optimizer"));
  ABSL_ASSIGN_OR_RETURN(assignment.block, ParsePartyBlock(party, place, optimizer));
  if (assignment.block.label) return Invalid(place, ".label: a partner has no label.");
  ABSL_RETURN_IF_ERROR(CheckHasBottom(assignment.block));
  ABSL_RETURN_IF_ERROR(
      PlanBottom(assignment.block, assignment.train, assignment.block.form.SpecFor(kUnknown))
          .status());
  return assignment;
}

}  // namespace cleave
