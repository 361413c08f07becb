#include "core/job/job.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

#include "core/base/fields.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/base/unicode.h"
#include "core/job/automatic.h"
#include "core/job/plan.h"

namespace cleave {
namespace {

absl::Status ParseParties(const Json& dicts, const Optimizer& optimizer, Job& job) {
  if (!dicts.is_array()) {
    return Invalid("parties: expected a list, as in [{name: bank, dataset: loans, label: y}], but ",
                   "found ", Described(dicts), ".");
  }
  std::optional<size_t> leader;
  for (const Json& dict : dicts) {
    ABSL_ASSIGN_OR_RETURN(
        PartyBlock block,
        PartyBlock::Parse(dict, Indexed("parties", job.parties.size()), optimizer));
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
    if ((block.balanced || !block.class_weights.empty()) && job.task == Task::kRegression) {
      return Invalid(block.place, ".class_weight: a regression has no classes. Remove it.");
    }
    if (block.protect.label_range && job.task != Task::kRegression) {
      return Invalid(block.place, ".protect.label_range: only a regression has one. Remove it.");
    }
    if (block.label) leader = job.parties.size();
    job.parties.push_back(std::move(block));
  }
  if (!leader)
    return Invalid("parties: none has a label. Add label: COLUMN to the one that leads.");
  job.leader = *leader;
  for (const PartyBlock& block : job.parties) {
    if (!block.label || job.parties.size() == 1) ABSL_RETURN_IF_ERROR(block.CheckHasBottom());
  }
  return absl::OkStatus();
}

absl::Status ParseMerge(const Json& dict, Job& job) {
  Fields fields(dict, "merge");
  job.merge = fields.Choice("kind", kMerges, "concat").kind;
  job.encryption = Encryption::Read(fields);
  const CipherTraits& cipher = job.encryption.traits();
  if (cipher.encrypts && cipher.merge_kind != MergeName(job.merge)) {
    return Invalid("merge.encryption: ", cipher.wrong_merge);
  }
  for (const PartyBlock& block : job.parties) {
    if (cipher.sums_partners && !block.label) job.encryption.partners.push_back(block.name);
  }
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

// If the leader has a validation dataset, a partner without one uses its training dataset for
// validation too.
absl::Status SettleValidationDatasets(Fields& train, Job& job) {
  const PartyBlock& leader = job.parties[job.leader];
  for (PartyBlock& block : job.parties) {
    if (leader.validation_dataset) {
      block.validation_dataset = block.validation_dataset.value_or(block.dataset);
    } else if (block.validation_dataset) {
      return Invalid(block.place, ".validation_dataset: the leader has none, and its rows are ",
                     "those that are held out. Give ", leader.place, " one too.");
    }
  }
  if (!leader.validation_dataset) return absl::OkStatus();
  if (leader.validation_dataset == leader.dataset) {
    return Invalid(leader.place, ".validation_dataset: it is the training dataset. Name another.");
  }
  for (const char* key : {"validation", "split_by", "group_by", "folds"}) {
    if (train.Has(key)) train.Fail(key, "validation_dataset says what is held out. Keep one.");
  }
  return absl::OkStatus();
}

absl::Status ParseTrain(const Json& dict, Job& job) {
  Fields train(dict, "train");
  job.train = TrainSettings::Read(train);
  job.selector = Selector::Read(train);
  job.party_dropout = train.Number("party_dropout", {0, 0.9}, 0);
  if (job.party_dropout > 0 && job.parties.size() == 1) {
    train.Fail("party_dropout", "the job has no partner to do without. Remove it.");
  }
  const Judging& judging = job.judging = Judging::Read(train, job.task);
  ABSL_RETURN_IF_ERROR(SettleValidationDatasets(train, job));
  for (const auto& [key, wanted] : {std::pair("split_by", judging.split_by.has_value()),
                                    {"early_stopping", judging.stops_on_validation()},
                                    {"compare", judging.compare},
                                    {"calibrate", judging.calibrate}}) {
    if (wanted && job.train.validation == 0) {
      train.Fail(key, "it needs rows that are held out. Give validation a share such as 0.2.");
    }
  }
  if (judging.compare && job.parties.size() == 1) {
    train.Fail("compare", "the job has no partner to do without. Remove it.");
  }
  if (judging.refit && !job.parties[job.leader].protect.label_epsilon) {
    train.Fail("refit", "it goes with the leader's label_epsilon. Add that, or remove this.");
  }
  if (job.party_dropout > 0 && job.encryption.traits().sums_partners) {
    train.Fail("party_dropout",
               "masks cancel only in the sum of all partners' activations. Remove it.");
  }
  if (job.train.average && job.encryption.traits().shares_weights) {
    train.Fail("average",
               "the merge's weights are secret shares, which cannot be averaged. Remove it.");
  }
  // Each further joint fit would spend a protection's noise again, or take long under Paillier.
  const bool costly = job.encryption.traits().shares_weights ||
                      std::ranges::any_of(job.parties, [](const PartyBlock& block) {
                        return block.protect.gradient_noise > 0 || block.protect.cut_noise > 0;
                      });
  if (costly && !train.Optional("compare").contains("seeds")) job.judging.joint_seeds = 1;
  ABSL_RETURN_IF_ERROR(train.Finish());
  return job.encryption.Check(job.train.exchange, job.train.precision);
}

}  // namespace

absl::StatusOr<std::string> ParsePurpose(std::string_view text) {
  std::string line =
      absl::StrJoin(absl::StrSplit(text, absl::ByAsciiWhitespace(), absl::SkipEmpty()), " ");
  if (line.size() <= 2000 && Printable(line) == line) return line;
  return Invalid("purpose: expected text of at most 2,000 bytes, without control characters.");
}

std::string ReadJobName(Fields& fields) {
  std::string name = fields.Text("name", "job");
  if (name.size() > 200 || name.find('\n') != std::string::npos || Printable(name) != name) {
    fields.Fail("name", "expected one line of at most 200 bytes, without control characters.");
  }
  return name;
}

TrainSettings TrainSettings::Read(Fields& train) {
  TrainSettings settings;
  settings.epochs = train.Int("epochs", {0, 1'000'000}, settings.epochs);
  if (train.Optional("batch_size") == "auto") {
    settings.batch_size = kAutomaticBatch;
  } else {
    settings.batch_size = train.Int("batch_size", {}, settings.batch_size);
    if (settings.batch_size < 1 && settings.batch_size != kAllRows) {
      train.Fail("batch_size",
                 "expected a number of rows of at least 1, auto, or -1 for all rows.");
    }
  }
  settings.average = train.Bool("average", settings.average);
  settings.shuffle = train.Bool("shuffle", settings.shuffle);
  settings.validation = train.Number("validation", {0, 1}, settings.validation);
  if (settings.validation == 1) {
    train.Fail("validation", "that leaves no rows to train on. Use a share such as 0.2.");
  }
  settings.precision = train.Choice("precision", kPrecisions, kFloat32.name);
  settings.exchange = ExchangeSettings::Read(train);
  return settings;
}

absl::StatusOr<Job> ParseJob(const Json& given) {
  if (given.contains("component_parameters")) {
    return Invalid("it is a FATE job conf. Make a job of it with `cleave import`.");
  }
  const Json document = WithAutomaticParts(given);
  Fields fields(document, "");
  Job job;
  job.automatic_top = HasAutomaticTop(given);
  job.name = ReadJobName(fields);
  const absl::StatusOr<std::string> purpose = ParsePurpose(fields.Text("purpose", ""));
  job.purpose = purpose.value_or("");
  fields.Fail(purpose.status());
  job.task = fields.Choice("task", kTasks).task;
  job.seed = fields.Int("seed", {}, 0);
  const Json& parties = fields.Required("parties", "[{name: bank, dataset: loans, label: y}]");
  const Json& merge = fields.Optional("merge");
  job.top = fields.Optional("top");
  const Json& loss = fields.Optional("loss");
  const Json& optimizer_dict = fields.Optional("optimizer");
  const Json& train = fields.Optional("train");
  job.threshold = fields.Number("threshold", {0, 1}, job.threshold);
  if (fields.Has("threshold") && job.task != Task::kBinary) {
    fields.Fail("threshold", "only a binary task has one. Remove it.");
  }
  ABSL_RETURN_IF_ERROR(fields.Finish());

  ABSL_ASSIGN_OR_RETURN(const Optimizer optimizer, ParseOptimizer(optimizer_dict, "optimizer"));
  ABSL_RETURN_IF_ERROR(ParseParties(parties, optimizer, job));
  for (size_t i = 0; i < job.parties.size(); ++i) {
    PartyBlock& block = job.parties[i];
    block.automatic = HasAutomaticBottom(given, i);
    if (block.automatic && block.form.sequence()) {
      return Invalid(block.place,
                     ".shape: the automatic model takes no sequences. Write a bottom model.");
    }
  }
  ABSL_RETURN_IF_ERROR(ParseMerge(merge, job));
  ABSL_RETURN_IF_ERROR(ParseTrain(train, job));
  if (!job.MayBeSealed()) ABSL_RETURN_IF_ERROR(CheckRandomisable(job));
  ABSL_RETURN_IF_ERROR(CheckNetworks(loss, job));
  return job;
}

absl::Status CheckRandomisable(const Job& job) {
  const PartyBlock& leader = job.parties[job.leader];
  if (!leader.protect.label_epsilon || job.task != Task::kRegression) return absl::OkStatus();
  return Invalid(leader.place, ".protect.label_epsilon: a regression has no classes to randomise, ",
                 "so it needs every partner's grant to be sealed. Otherwise use gradient_noise.");
}

int64_t Job::SealedPartners() const {
  return std::ranges::count(parties, Level::kSealed, &PartyBlock::level);
}

bool Job::MayBeSealed() const {
  const auto unwritten = [](const PartyBlock& block) {
    return block.label || block.leaves_bottom();
  };
  return parties.size() > 1 && !encryption.traits().encrypts &&
         std::ranges::all_of(parties, unwritten);
}

}  // namespace cleave
