#include "core/graph/job_table.h"

#include <vector>

#include "absl/strings/str_cat.h"

#include "core/base/text.h"
#include "core/nn/summary.h"

namespace cleave {
namespace {

struct OwnedNetwork {
  const PartyBlock& owner;
  std::string_view name;
  const Network& network;
};

std::vector<OwnedNetwork> NetworksOf(const Job& job, const JobPlan& plan) {
  std::vector<OwnedNetwork> networks;
  for (size_t party = 0; party < job.parties.size(); ++party) {
    if (const auto& bottom = plan.bottoms[party])
      networks.push_back({job.parties[party], "bottom", *bottom});
  }
  const PartyBlock& leader = job.parties[job.leader];
  if (plan.leader.interactive) networks.push_back({leader, "merge", *plan.leader.interactive});
  networks.push_back({leader, "top", plan.leader.top});
  return networks;
}

struct Transfer {
  std::string from;
  std::string to;
  Crosses what;
  int64_t width;
};

std::vector<Transfer> TransfersOf(const Job& job, const JobPlan& plan) {
  std::vector<Transfer> transfers;
  const std::string& leader = job.parties[job.leader].name;
  for (size_t party = 0; party < job.parties.size(); ++party) {
    if (party == job.leader) continue;
    transfers.push_back({job.parties[party].name, leader, Crosses::kCut, plan.cut_widths[party]});
    if (job.parties[party].level == Level::kSealed) continue;
    transfers.push_back({leader, job.parties[party].name, Crosses::kError, plan.cut_widths[party]});
  }
  return transfers;
}

std::string_view TransferLabel(Crosses what) {
  return what == Crosses::kCut ? "activations" : "gradients";
}

// The released JSON values, which keep the older words.
std::string TransferJsonName(Crosses what) { return what == Crosses::kCut ? "cut" : "error"; }

int64_t TransferBytes(const Job& job, Crosses what, WireFormat wire, int64_t rows, int64_t width) {
  const CipherTraits& cipher = job.encryption.traits();
  if (!IsKnown(rows) || !IsKnown(width) || KnownElements({rows, width}) >= 0x1p59 ||
      cipher.shares_weights) {
    return kUnknown;
  }
  const bool masked = cipher.sums_partners && what == Crosses::kCut;
  return static_cast<int64_t>(masked ? kMaskedValueBytes * rows * width
                                     : WireBytes(wire.kind, rows, width));
}

Json SizeJson(int64_t size) { return IsKnown(size) ? Json(size) : Json(); }

}  // namespace

std::string CrossingBytesText(const Job& job, Crosses what, int64_t width, Mode mode) {
  if (job.encryption.traits().shares_weights) return "Paillier ciphertexts";
  const int64_t rows = job.train.batch_size;
  const WireFormat wire = mode == Mode::kEval ? kExactWire : job.train.exchange.wire;
  if (mode == Mode::kEval || rows < 0) {
    return CountText(TransferBytes(job, what, wire, 1, width)) + " bytes a row";
  }
  return absl::StrCat(CountText(TransferBytes(job, what, wire, rows, width)), " bytes a batch of ",
                      WithCommas(rows));
}

std::string JobTable(const Job& job, const JobPlan& plan) {
  std::string text;
  for (const auto& [owner, name, network] : NetworksOf(job, plan)) {
    absl::StrAppend(&text, owner.name, ": ", name, "\n", Summary(network), "\n\n");
  }
  absl::StrAppend(&text, "Merge: ", MergeName(job.merge));
  if (job.encryption.traits().encrypts) absl::StrAppend(&text, ", under ", job.encryption.name());
  absl::StrAppend(&text, "\nLoss: ", job.loss.name);
  for (const PartyBlock& block : job.parties) {
    const Json protect = block.protect.ToJson();
    if (!protect.is_null())
      absl::StrAppend(&text, "\n", block.name, " protects with: ", protect.dump());
  }
  std::vector<std::vector<std::string>> lines = {{"From", "To", "Sends", "Shape", "Size"}};
  for (const auto& [from, to, what, width] : TransfersOf(job, plan)) {
    lines.push_back({from, to, std::string(TransferLabel(what)), ShapeText({kBatch, width}),
                     CrossingBytesText(job, what, width, Mode::kTrain)});
  }
  if (lines.size() > 1) absl::StrAppend(&text, "\n\n", Aligned(lines));
  for (const PartyBlock& block : job.parties) {
    if (block.level != Level::kSealed) continue;
    absl::StrAppend(&text, "\n", block.name, " is sealed. Its activations are bands, and it gets ",
                    "no gradients, only noisy sums of the labels.");
  }
  return text;
}

Json JobTableJson(const Job& job, const JobPlan& plan) {
  Json json = {{"networks", Json::array()},
               {"merge", MergeName(job.merge)},
               {"encryption", job.encryption.name()},
               {"loss", job.loss.name},
               {"crossings", Json::array()}};
  for (const auto& [owner, name, network] : NetworksOf(job, plan)) {
    Json layers = Json::array();
    for (const SummaryRow& row : SummaryRows(network)) {
      layers.push_back({{"name", row.name},
                        {"layer", row.layer->kind},
                        {"output", SpecText(row.layer->output)},
                        {"parameters", SizeJson(row.layer->Parameters())}});
    }
    json["networks"].push_back({{"party", owner.name},
                                {"model", name},
                                {"input", SpecText(network.input())},
                                {"parameters", SizeJson(network.root().Parameters())},
                                {"layers", layers}});
  }
  for (const auto& [from, to, what, width] : TransfersOf(job, plan)) {
    json["crossings"].push_back(
        {{"from", from},
         {"to", to},
         {"what", TransferJsonName(what)},
         {"width", SizeJson(width)},
         {"bytes_per_batch", SizeJson(TransferBytes(job, what, job.train.exchange.wire,
                                                    job.train.batch_size, width))}});
  }
  return json;
}

}  // namespace cleave
