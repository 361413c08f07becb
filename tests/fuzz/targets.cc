#include "tests/fuzz/targets.h"

#include "absl/strings/escaping.h"
#include "absl/strings/str_split.h"

#include "core/base/limits.h"
#include "core/link/frame_parser.h"
#include "tests/fuzz/exchanges.h"
#include "tests/fuzz/files.h"
#include "tests/fuzz/http.h"
#include "tests/fuzz/replicas.h"
#include "tests/fuzz/workers.h"
#include "tests/support/federation.h"

namespace cleave {
namespace {

constexpr std::string_view kSmallJob = R"(
task: binary
parties:
  - {name: bank, dataset: d, label: y, bottom: [{layer: Linear, out_features: 2}]}
  - {name: bureau, dataset: d, bottom: [{layer: Linear, out_features: 2}, {layer: BatchNorm1d}]}
top: [{layer: Linear, out_features: 1}]
optimizer: {optimizer: Adam}
train: {epochs: 2, batch_size: 6, validation: 0.25, early_stopping: loss}
)";

absl::Status Broken(std::string_view property) { return absl::InternalError(property); }

std::vector<std::string> JobSeeds() {
  return {std::string(kSmallJob), Yaml(kSmallJob).dump(), R"(
task: binary
parties:
  - {name: a, dataset: d, label: y, protect: {label_epsilon: 1, gradient_noise: 2}}
  - {name: b, dataset: d, bottom: [{layer: Identity}], protect: {cut_clip: 2, cut_noise: 1}}
merge: {kind: interactive, out_dim: 2, encryption: paillier, key_bits: 3072}
top: [{layer: Linear, out_features: 1}]
)",
          R"(
name: wide
task: multiclass
parties:
  - name: a
    dataset: d
    label: y
    class_weight: {x: 2}
    shape: [1, 6, 6]
    bottom: &image
      - {layer: Conv2d, out_channels: 2, kernel_size: [3, 3], padding: 1, stride: 1, dilation: 1}
      - {layer: MaxPool2d, kernel_size: 2}
      - {layer: Residual, layers: [{layer: GroupNorm, num_groups: 1}]}
      - {op: Reshape, shape: [-1, 18]}
  - {name: b, dataset: d, shape: [1, 6, 6], bottom: *image, columns: [p0..p35]}
  - name: c
    dataset: d
    shape: [-1, 2]
    bottom:
      - {layer: LSTM, hidden_size: 4, num_layers: 2, bidirectional: true}
      - {op: Index, index: 0}
      - {layer: TransformerEncoderLayer, nhead: 2, dim_feedforward: 4}
      - {op: Mean, dim: 1}
merge: {kind: interactive, out_dim: 3}
top: [{layer: Parallel, branches: [[{layer: Linear, out_features: 2}], [{layer: Tanh}]]}]
optimizer: {optimizer: SGD, momentum: 0.9, schedule: {scheduler: StepLR, step_size: 2}}
train: {folds: 2, compare: true, precision: float64}
)"};
}

// A job that is accepted gives each partner an assignment that it accepts too.
absl::Status RunJobFile(std::string_view input) {
  ABSL_ASSIGN_OR_RETURN(const Json document, ParseDocument(input));
  ABSL_ASSIGN_OR_RETURN(const Job job, ParseJob(document));
  for (size_t i = 0; i < job.parties.size(); ++i) {
    if (i == job.leader) continue;
    const absl::Status decoded = DecodeAssignment(EncodeAssignment(AssignmentOf(job, i))).status();
    if (!decoded.ok()) return Broken(decoded.message());
  }
  return absl::OkStatus();
}

// A conversation between parties that have trained once, and every frame that each side heard.
struct Recording {
  static const std::vector<Recording>& All() {
    static const std::vector<Recording> kRecordings = {
        {"{}", nullptr},
        {"train: {batch_size: 3, pipeline: 2, wire: int4, selector_param: {beta: 2}}", nullptr},
        {"{merge: {kind: sum}, train: {epochs: 1, precision: float16, wire: float16}}", nullptr},
        {"{}", &MemoryParty::Predict},
        {"{}", Scoring({{"1"}, {"2"}, {"nobody"}})}};
    return kRecordings;
  }

  // `changes` are to the small job. Without `conversation`, the parties train it again.
  Recording(const char* changes, Leading conversation) : lead(std::move(conversation)) {
    Json document = Yaml(kSmallJob);
    document.merge_patch(Yaml(changes));
    const Leading train = Training(Must(ParseJob(document)));
    if (!lead) lead = train;
    std::string csv = "id,y,x\n";
    for (int i = 0; i < 16; ++i) absl::StrAppend(&csv, i, ",", i % 2, ",", i % 5, "\n");
    for (MemoryParty& party : parties) party.dataset = Must(DatasetOf(csv));
    const auto run = [&](const Leading& leading, const Tap& tap) {
      Converse({parties.data(), &parties[1]}, leading, tap);
      for (MemoryParty& party : parties) party.checkpoints.clear();
    };
    run(train, nullptr);
    run(lead, [&](const std::string& sender, const Frame& frame) {
      heard[sender == "bank" ? 1 : 0].push_back(frame);
    });
  }

  Leading lead;
  std::array<MemoryParty, 2> parties = {{{"bank", 1}, {"bureau", 2}}};
  std::array<std::vector<Frame>, 2> heard;
};

std::vector<std::string> BlobSeeds() {
  const Recording& recording = Recording::All()[0];
  return {recording.parties[0].blob, recording.parties[1].blob};
}

// Whoever alters a blob on purpose mends its checksum.
std::string Resealed(std::string_view blob) {
  absl::StatusOr<Safetensors> file = DecodeSafetensors(blob);
  if (!file.ok()) return std::string(blob);
  file->metadata.erase("cleave.checksum");
  const std::string checksum = absl::BytesToHexString(AsChars(Hash({EncodeSafetensors(*file)})));
  file->metadata["cleave.checksum"] = checksum;
  return EncodeSafetensors(*file);
}

// A part that is accepted can be saved and read again.
absl::Status RunBlob(std::string_view input) {
  const int64_t step = Recording::All()[0].parties[0].part_step;
  if (absl::Status status = DecodeWeights(input).status(); absl::IsInternal(status)) return status;
  ABSL_ASSIGN_OR_RETURN(const Part part, DecodePart(Resealed(input), "job-1", step));
  const absl::Status again = DecodePart(EncodePart(part), "job-1", step).status();
  return again.ok() ? again : Broken(again.message());
}

constexpr std::string_view kBetweenFrames = "\n-frame-\n";

// Hears what the input says, whatever it is sent.
class ScriptedLink final : public Link {
 public:
  ScriptedLink(std::string peer, std::string_view script)
      : peer_(std::move(peer)), frames_(absl::StrSplit(script, kBetweenFrames)) {}

  absl::Status Send(const Frame&) override { return absl::OkStatus(); }
  absl::StatusOr<Frame> Receive() override {
    if (next_ == frames_.size()) return Refused("no frame");
    return ParseFrame(*this, frames_[next_++]);
  }
  bool Close(const v1::Farewell&) override { return true; }
  void Cancel() override {}
  const std::string& peer() const override { return peer_; }
  Traffic traffic() const override { return {}; }

 private:
  std::string peer_;
  std::vector<std::string_view> frames_;
  size_t next_ = 0;
};

// It has the recording's alignment under any name.
struct Replayer : MemoryParty {
  explicit Replayer(const MemoryParty& recorded) : MemoryParty(recorded) {}
  absl::StatusOr<std::optional<v1::KeptAlignment>> Find(const Digest&) override {
    return kept.begin()->second;
  }
};

// The first byte says which side of which recording listens.
std::vector<std::string> FrameSeeds() {
  std::vector<std::string> seeds;
  for (const Recording& recording : Recording::All()) {
    for (const std::vector<Frame>& frames : recording.heard) {
      std::string seed(1, static_cast<char>(seeds.size()));
      for (const Frame& frame : frames)
        absl::StrAppend(&seed, frame.SerializeAsString(), kBetweenFrames);
      seeds.push_back(std::move(seed));
    }
  }
  return seeds;
}

absl::Status RunFrames(std::string_view input) {
  if (input.empty()) return Refused("no side");
  const size_t side = static_cast<uint8_t>(input[0]) % (2 * Recording::All().size());
  const Recording& recording = Recording::All()[side / 2];
  const bool leads = side % 2 == 0;
  Replayer party(recording.parties[leads ? 0 : 1]);
  ScriptedLink link(leads ? "bureau" : "bank", input.substr(1));
  return leads ? recording.lead(party, std::array<Link*, 1>{&link}) : party.Serve(link);
}

constexpr FuzzTarget kTargets[] = {
    {"job", JobSeeds, RunJobFile},
    {"blob", BlobSeeds, RunBlob},
    {"table", TableSeeds, RunTable},
    {"workbook", WorkbookSeeds, RunWorkbook},
    {"events", EventSeeds, RunEvents},
    {"settings", SettingsSeeds, RunSettings},
    {"frames", FrameSeeds, RunFrames},
    {"exchanges", ExchangeSeeds, RunExchange, 30},
    {"http", HttpSeeds, RunHttp, 200},
    {"replicas", ReplicaSeeds, RunReplicaMessage, 30},
    {"workers", WorkerSeeds, RunWorkerMessages, 200, BadWorkerInputs},
};

}  // namespace

std::span<const FuzzTarget> FuzzTargets() { return kTargets; }

void UseFuzzingLimits() {
  SetLimits({.parameters = 100'000, .activations = 1'000'000, .ids = 10'000});
}

}  // namespace cleave
