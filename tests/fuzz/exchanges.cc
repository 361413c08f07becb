#include "tests/fuzz/exchanges.h"

#include <array>

#include "ATen/ops/zeros.h"

#include "core/align/count.h"
#include "core/link/frames.h"
#include "core/scorecard/label_sums.h"
#include "tests/fuzz/trained_pair.h"
#include "tests/support/numbered_ids.h"

namespace cleave {
namespace {

struct TwoSides {
  std::function<absl::Status(Link& partner)> lead;
  std::function<absl::Status(Link& leader)> follow;
};

const Dataset& FuzzedIds() {
  static const Dataset kIds = NumberedIds(kMostIdsByCurve + 10);
  return kIds;
}

TwoSides ObliviousIntersection() {
  return {[](Link& link) {
            link.AddPeerFeature(kOtIntersection);
            return LeadIntersection(std::array{&link}, FuzzedIds(), RowsFrom(0, kMostIdsByCurve),
                                    IgnoreProgress)
                .status();
          },
          [](Link& link) {
            link.AddPeerFeature(kOtIntersection);
            return PartnerIntersection(link, FuzzedIds(), RowsFrom(kMostIdsByCurve - 5, 15),
                                       IgnoreProgress)
                .status();
          }};
}

TwoSides OverlapCount() {
  return {[](Link& link) {
            return LeadCounts(std::array{&link}, {FuzzedIds(), RowsFrom(0, 5)}, IgnoreProgress)
                .status();
          },
          [](Link& link) {
            const auto admit = [](int64_t) { return absl::OkStatus(); };
            return PartnerCount(link, {FuzzedIds(), RowsFrom(3, 5)}, admit).status();
          }};
}

TwoSides LabelSums() {
  const auto lead = [](Link& link) {
    const Scratch folder;
    EXPECT_THAT(Database::Create(folder.folder() / "party.db"), IsOk());
    const std::unique_ptr<Database> database = Must(Database::Open(folder.folder() / "party.db"));
    const LabelLedger ledger(*database, std::nullopt);
    const auto labels = ScorecardLabels::Of(Task::kBinary, 2, std::array{0.0, 1.0}, {}, Key(1));
    return LeadLabelSums(link, labels,
                         {ledger, {"d", "y", "job-1", 1}, "0", Key(2), IgnoreProgress});
  };
  const auto follow = [](Link& link) -> absl::Status {
    MemoryParty party("bureau", 2);
    ABSL_ASSIGN_OR_RETURN(const v1::ScorecardRequest request, AwaitScorecardRequest(link));
    return PartnerLabelSums(link, request, at::zeros({2, 1}),
                            {party, 0, {}, Key(3), IgnoreProgress})
        .status();
  };
  return {lead, follow};
}

TwoSides PrivateLookups() {
  const auto lead = [](Link& link) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(PrivateTable table, PrivateTable::Receive(link, 2));
    ABSL_RETURN_IF_ERROR(link.Receive().status());
    const PrivateQuery query(std::make_shared<PrivateTable>(std::move(table)), {"1", "nobody"});
    ABSL_RETURN_IF_ERROR(query.Send(link, false));
    ABSL_RETURN_IF_ERROR(query.AwaitAnswer(link).status());
    return SendNumber(link, Frame::kFinished, 0);
  };
  const auto follow = [](Link& link) -> absl::Status {
    const MemoryParty& party = TrainedPair()[1];
    const Part part = party.part();
    const LiveTable table = Must(LiveTable::Of(part, party.dataset.value(), party.secret));
    const Scalar key = FreshScalar();
    ABSL_RETURN_IF_ERROR(SendPrivateTable(link, table, key, true, absl::OkStatus));
    return PartnerPrivateLookups(link, part, [&](const v1::PrivateLookup&, int64_t points) {
      return LookupPermit{v1::KEY_STATE_CURRENT, key, static_cast<size_t>(points)};
    });
  };
  return {lead, follow};
}

TwoSides PredictionWithReasons() {
  const auto lead = [](Link& link) {
    MemoryParty party = TrainedPair()[0];
    return LeadPrediction(std::array{&link}, party.part(), party.dataset.value(), party, 2)
        .status();
  };
  const auto follow = [](Link& link) -> absl::Status {
    MemoryParty party = TrainedPair()[1];
    const Part part = party.part();
    ABSL_RETURN_IF_ERROR(AwaitInvitation(party.name, link).status());
    return PartnerPrediction(
        link, part, party.dataset.value(), {part, party.secret}, SignerOf(party.name),
        {party, IgnoreProgress, [](const std::string&) {}},
        [](int64_t) { return absl::OkStatus(); }, {Contribute::kColumns, v1::DRIFT_STATE_STEADY});
  };
  return {lead, follow};
}

constexpr std::array kExchanges = {ObliviousIntersection, OverlapCount, LabelSums, PrivateLookups,
                                   PredictionWithReasons};
constexpr size_t kChoiceBytes = 5;

// The rest of the input is XORed into the frame, merged into it, or replaces it.
void ChangeFrame(std::string_view input, Frame& frame) {
  const auto byte = [&](size_t at) -> size_t { return static_cast<uint8_t>(input[at]); };
  const std::string_view change = input.substr(kChoiceBytes);
  std::string bytes = byte(2) % 3 == 2 ? "" : frame.SerializeAsString();
  if (byte(2) % 3 != 0) bytes += change;
  for (size_t i = 0; byte(2) % 3 == 0 && i < change.size() && !bytes.empty(); ++i) {
    char& own = bytes[(256 * byte(3) + byte(4) + i) % bytes.size()];
    own = static_cast<char>(own ^ change[i]);
  }
  if (Frame changed; changed.ParseFromString(bytes)) frame = std::move(changed);
}

}  // namespace

std::vector<std::string> ExchangeSeeds() {
  std::vector<std::string> seeds(kExchanges.size());
  for (size_t i = 0; i < seeds.size(); ++i)
    seeds[i] = std::string{static_cast<char>(i), 2} + std::string(kChoiceBytes + 8, '\0');
  return seeds;
}

absl::Status RunExchange(std::string_view input) {
  if (input.size() < kChoiceBytes) return Invalid("no exchange");
  TrainedPair();
  const TwoSides sides = kExchanges[static_cast<uint8_t>(input[0]) % kExchanges.size()]();
  int before = static_cast<uint8_t>(input[1]) % 16;
  const Tap tap = [&](const std::string&, Frame& frame) {
    if (before-- == 0) ChangeFrame(input, frame);
  };
  const auto guarded = [](const auto& side, Link& link) {
    UseComputeThreads(1);
    return Guard([&] { return side(link); });
  };
  const std::vector<absl::Status> outcomes = PlayAll(
      std::array{MemoryLinks("bank", "bureau", tap)},
      [&](Links links) { return guarded(sides.lead, *links[0]); },
      [&](size_t, Link& link) { return guarded(sides.follow, link); });
  return outcomes[0].ok() || absl::IsInternal(outcomes[1]) ? outcomes[1] : outcomes[0];
}

}  // namespace cleave
