// What crosses under each protection, from a recording of every frame.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <bit>
#include <cstring>
#include <set>

#include "ATen/ops/cat.h"

#include "core/channel/masked_sum.h"
#include "core/channel/paillier_layout.h"
#include "core/link/quantize.h"
#include "tests/support/checks.h"
#include "tests/support/federation.h"
#include "tests/support/tables.h"

namespace cleave {
namespace {

constexpr char kMaskedMerge[] = "{kind: sum, encryption: masks}";
constexpr char kPaillierMerge[] = "{kind: interactive, out_dim: 2, encryption: paillier}";

// A bank with two partners. A frozen job's cuts are the same under any merge.
struct Recorded {
  explicit Recorded(const char* merge = "{kind: sum}", int rows = 24) {
    document = Yaml(R"(
      task: binary
      parties:
        - {name: bank, dataset: d, label: y}
        - {name: bureau, dataset: d, bottom: [{layer: Linear, out_features: 3}]}
        - {name: shop, dataset: d, bottom: [{layer: Linear, out_features: 3}]}
      top: [{layer: Linear, out_features: 1}]
      optimizer: {optimizer: SGD, lr: 0}
      train: {epochs: 2, batch_size: -1, shuffle: false, validation: 0.25, stratify: false})");
    document["merge"] = Yaml(merge);
    std::string labels = "id,y\n";
    std::string features = "id,a,b\n";
    for (int i = 0; i < rows; ++i) {
      absl::StrAppend(&labels, i, ",", i % 2, "\n");
      absl::StrAppend(&features, i, ",", i * 37 % 101, ",", i * 17 % 53, "\n");
    }
    bank.dataset = Must(DatasetOf(labels));
    bureau.dataset = shop.dataset = Must(DatasetOf(features));
  }

  Recorded& Run(const Tap& change = nullptr) {
    std::mutex mutex;
    Converse({&bank, &bureau, &shop}, Training(Must(ParseJob(document))),
             [&](const std::string& sender, Frame& frame) {
               const std::scoped_lock lock(mutex);
               if (change) change(sender, frame);
               sent[sender].push_back(frame);
             });
    return *this;
  }

  // The data of the sender's cuts or errors, in order.
  std::vector<std::string> Batches(const std::string& sender) const {
    std::vector<std::string> batches;
    for (const Frame& frame : sent.at(sender)) {
      if (frame.has_cut()) batches.push_back(frame.cut().data());
      if (frame.has_cut_error()) batches.push_back(frame.cut_error().data());
      if (frame.has_scoring_cut()) batches.push_back(frame.scoring_cut().data());
    }
    return batches;
  }

  std::string Traffic() const {
    std::string all;
    for (const auto& [sender, frames] : sent) {
      for (const Frame& frame : frames) all += frame.SerializeAsString();
    }
    return all;
  }

  Json document;
  MemoryParty bank{"bank", 1};
  MemoryParty bureau{"bureau", 2};
  MemoryParty shop{"shop", 3};
  std::map<std::string, std::vector<Frame>> sent;
};

at::Tensor ClearValues(std::string_view data) {
  const at::Tensor values = EmptyPlain({std::ssize(data) / 12, 3});
  Dequantize(WireKind::kFloat32, data, 3, PlainValues(values));
  return values;
}

// Whether `traffic` has a row of a clear run's cuts, as floats or as either mode's integers.
bool ShowsACut(const std::string& traffic, const Recorded& clear) {
  for (const char* partner : {"bureau", "shop"}) {
    for (const std::string& data : clear.Batches(partner)) {
      for (size_t row = 0; row < data.size(); row += 12) {
        const at::Tensor values = ClearValues(data.substr(row, 12));
        const std::span<const float> first = PlainValues(values).first(1);
        for (const std::string& form :
             {data.substr(row, 8), BytesOf(kCutPoint.Encode(first).value(), 8),
              BytesOf(FixedPoint{20, 32}.Encode(first).value(), 8)}) {
          if (traffic.find(form) != std::string::npos) return true;
        }
      }
    }
  }
  return false;
}

double ShareOfSetBits(const std::vector<std::string>& batches) {
  double set = 0;
  double all = 0;
  for (const std::string& data : batches) {
    for (const char byte : data) set += std::popcount(static_cast<uint8_t>(byte));
    all += 8 * static_cast<double>(data.size());
  }
  return set / all;
}

TEST(RecordedTraffic, ShowsNoCutInEitherEncryptedMode) {
  Recorded clear;
  ASSERT_TRUE(ShowsACut(clear.Run().Traffic(), clear));
  for (const char* merge : {kMaskedMerge, kPaillierMerge}) {
    SCOPED_TRACE(merge);
    Recorded run(merge);
    ASSERT_THAT(run.Run().bank.outcome, IsOk());
    EXPECT_FALSE(ShowsACut(run.Traffic(), clear));
    const std::vector<std::string> cuts = run.Batches("bureau");
    EXPECT_NEAR(ShareOfSetBits(cuts), 0.5, 0.03);
    // The second epoch's cuts are the first's again, and must not look it.
    EXPECT_EQ(std::set(cuts.begin(), cuts.end()).size(), 4);
  }
}

TEST(Masks, CancelInTheSumAloneAndAreNewAfterAResume) {
  Recorded clear;
  clear.Run();
  Recorded run(kMaskedMerge);
  run.Run();
  const std::string bureaus = run.Batches("bureau")[2];
  const std::string shops = run.Batches("shop")[2];
  const at::Tensor sum =
      ClearValues(clear.Batches("bureau")[2]).add(ClearValues(clear.Batches("shop")[2]));
  EXPECT_TRUE(
      SumOfMasked(std::array<std::string_view, 2>{bureaus, shops}, 18, 3).allclose(sum, 1e-6));
  EXPECT_GT(SumOfMasked(std::array<std::string_view, 1>{bureaus}, 18, 3).isnan().sum().item<int>(),
            50);

  run.shop.checkpoints.erase({0, 2});
  run.sent.clear();
  ASSERT_THAT(run.Run().bank.outcome, IsOk());
  ASSERT_THAT(run.bank.notes, ::testing::Contains("Resumed from step 1."));
  const std::string again = run.Batches("bureau")[0];
  for (size_t i = 0; i < again.size(); i += 8) EXPECT_NE(again.substr(i, 8), bureaus.substr(i, 8));
}

TEST(Masks, AreRefusedBeforeAnyCutLeavesIfTheLeaderTampersWithTheKeys) {
  const MaskKeyPair leaders;
  const struct {
    std::function<void(v1::Roster&)> tamper;
    const char* want;
  } cases[] = {
      {[&](v1::Roster& roster) { roster.mutable_keys(1)->set_key(leaders.public_key()); },
       "not signed by shop"},
      {[](v1::Roster& roster) {
         roster.mutable_keys(1)->set_signature(roster.keys(0).signature());
       },
       "not signed by shop"},
      {[](v1::Roster& roster) { roster.mutable_keys()->RemoveLast(); }, "other partners"},
      {[](v1::Roster& roster) { roster.mutable_keys(1)->set_party("bank"); }, "other partners"},
  };
  for (const auto& c : cases) {
    Recorded run(kMaskedMerge);
    run.Run([&](const std::string&, Frame& frame) {
      if (frame.has_roster()) c.tamper(*frame.mutable_roster());
    });
    EXPECT_THAT(run.bureau.outcome, StatusIs(kFailedPrecondition, HasSubstr(c.want)));
    EXPECT_THAT(run.Batches("bureau"), ::testing::IsEmpty());
  }
}

TEST(Masks, AreNotSharedWithTheLeader) {
  Recorded run(kMaskedMerge);
  run.Run([](const std::string&, Frame& frame) {
    if (!frame.has_invitation()) return;
    std::string& text = *frame.mutable_invitation()->mutable_train()->mutable_assignment();
    Json assignment = Json::parse(text);
    assignment["merge"]["partners"] = {"bureau", "bank"};
    text = assignment.dump();
  });
  EXPECT_THAT(run.bureau.outcome, StatusIs(kFailedPrecondition, HasSubstr("has the leader")));
}

TEST(Encryption, FailsWithoutAModelOnAnyBadFrame) {
  const auto fill = [](std::string& bytes, char byte) { std::ranges::fill(bytes, byte); };
  const struct {
    const char* merge;
    Frame::BodyCase body;
    std::function<void(Frame&)> corrupt;
    const char* want;
  } cases[] = {
      {kMaskedMerge, Frame::kMaskKey, [](Frame& f) { f.mutable_mask_key()->set_party("x"); },
       "not its own"},
      {kMaskedMerge, Frame::kCut, [](Frame& f) { f.mutable_cut()->mutable_data()->pop_back(); },
       "not masks [18, 3]"},
      {kMaskedMerge, Frame::kCut, [&](Frame& f) { fill(*f.mutable_cut()->mutable_data(), 'a'); },
       "do not cancel"},
      {kPaillierMerge, Frame::kPaillierKey,
       [](Frame& f) { f.mutable_paillier_key()->replace(128, 128, 128, '\0'); },
       "no Paillier key of 2048 bits"},
      {kPaillierMerge, Frame::kShare, [&](Frame& f) { fill(*f.mutable_share(), 'a'); },
       "share that is out of range"},
      {kPaillierMerge, Frame::kCut, [&](Frame& f) { fill(*f.mutable_cut()->mutable_data(), 0); },
       "no ciphertext"},
      {kPaillierMerge, Frame::kOpened, [&](Frame& f) { fill(*f.mutable_opened(), 'a'); },
       "other plaintexts"},
      {kPaillierMerge, Frame::kOperands, [](Frame& f) { f.mutable_operands()->pop_back(); },
       "operands of"},
      {kPaillierMerge, Frame::kCutError,
       [&](Frame& f) { fill(*f.mutable_cut_error()->mutable_data(), 1); },
       "does not decrypt to gradients"},
  };
  for (const auto& c : cases) {
    Recorded run(c.merge);
    run.Run([&](const std::string&, Frame& frame) {
      if (frame.body_case() == c.body) c.corrupt(frame);
    });
    EXPECT_THAT(run.bank.outcome, StatusIs(kFailedPrecondition, HasSubstr(c.want)));
    EXPECT_EQ(run.bank.blob + run.bureau.blob, "");
  }
}

TEST(Encryption, CallsAValueOutOfRangeAnError) {
  for (const char* merge : {kMaskedMerge, kPaillierMerge}) {
    Recorded run(merge);
    run.document["parties"][1]["bottom"][0]["initializer"] =
        Yaml("bias: {init_func: constant, param: {val: 2000000}}");
    EXPECT_THAT(run.Run().bureau.outcome, StatusIs(absl::StatusCode::kOutOfRange,
                                                   HasSubstr("an activation is beyond ±2^20")));
  }
  Recorded run(kPaillierMerge);
  run.document["merge"].update(Yaml("{lr: 1e9, activation: none}"));
  EXPECT_THAT(run.Run().bank.outcome,
              StatusIs(absl::StatusCode::kOutOfRange, HasSubstr("a gradient is beyond")));
}

TEST(Paillier, HidesTheWeightAndEachOfItsStepsFromTheLeader) {
  std::vector<Integers> shares;
  for (const double lr : {0.5, 0.25}) {
    Recorded run(kPaillierMerge);
    run.document["merge"].update({{"lr", lr}, {"activation", "none"}});
    run.document["train"]["epochs"] = 1;
    run.Run();
    const Integers& own = shares.emplace_back(ShareOf(run.bank.part().shares.at("bureau")));
    const Integers others = ShareOf(run.bureau.part().shares.at("bureau"));
    for (size_t i = 0; i < own.size(); ++i) {
      EXPECT_GT(BitsOf(own[i]), kWeightPoint.bits() + 20);
      EXPECT_LE(BitsOf(own[i] + others[i]), kWeightPoint.fraction + 2);
    }
  }
  // Two jobs that differ only in the step's size must not show that difference.
  EXPECT_GT(BitsOf(shares[0][0] - shares[1][0]), kWeightPoint.bits() + 20);
}

TEST(CutNoise, HasTheStatedDeviationAroundTheClippedCutAndIsNeverTheSame) {
  Recorded clipped("{kind: sum}", 1000);
  clipped.document["parties"][1]["protect"] = {{"cut_clip", 0.25}};
  Recorded noisy("{kind: sum}", 1000);
  noisy.document["parties"][1]["protect"] = {{"cut_clip", 0.25}, {"cut_noise", 2}};
  const std::vector<std::string> bare = clipped.Run().Batches("bureau");
  const std::vector<std::string> covered = noisy.Run().Batches("bureau");
  EXPECT_NEAR(ClearValues(bare[0]).norm(2, 1).max().item<double>(), 0.25, 1e-6);
  std::vector<at::Tensor> draws;
  for (size_t i = 0; i < bare.size(); ++i) {
    draws.push_back(ClearValues(covered[i]).sub(ClearValues(bare[i])).flatten());
    EXPECT_NEAR(draws[i].std().item<double>(), 0.5, 0.05);
    if (i >= 2) EXPECT_NEAR(draws[i].mul(draws[i - 2]).mean().item<double>(), 0, 0.04);
  }
}

// With a frozen model, an error's sign gives the label that it was made from.
at::Tensor SidesUnder(const char* protect, int64_t seed, int64_t secret = 1,
                      const char* label = "y") {
  Recorded run("{kind: sum}", 2000);
  run.bank.secret = Key(secret);
  run.document.merge_patch({{"seed", seed}, {"train", {{"validation", 0}}}});
  run.document["top"][0]["initializer"] = Yaml("weight: {init_func: constant, param: {val: 0.01}}");
  run.document["parties"][0].update({{"protect", Yaml(protect)}, {"label", label}});
  return ClearValues(run.Run().Batches("bank").back()).select(1, 0).gt(0);
}

TEST(RandomisedResponse, FlipsTheStatedShareAndTheSameRowsInEveryJob) {
  const at::Tensor truth = SidesUnder("{}", 1);
  const at::Tensor drawn = SidesUnder("{label_epsilon: 1}", 1);
  EXPECT_NEAR(drawn.eq(truth).sum().item<double>() / 2000, M_E / (1 + M_E), 0.03);
  EXPECT_TRUE(SidesUnder("{label_epsilon: 1}", 2, 1, "Y").equal(drawn));
  EXPECT_FALSE(SidesUnder("{label_epsilon: 1}", 1, 9).equal(drawn));
}

TEST(GradientNoise, IsTheSameForPartnersWithTheSameErrors) {
  Recorded run;
  run.document["parties"][0]["protect"] = {{"gradient_noise", 2}};
  const std::vector<std::string> errors = run.Run().Batches("bank");
  EXPECT_TRUE(errors[0] == errors[1]);
  EXPECT_TRUE(errors[0] != errors[2]);
}

TEST(GradientNoise, CoversTheRowsThatASelectorLeavesOut) {
  Recorded run;
  run.document["parties"][0]["protect"] = {{"gradient_noise", 2}};
  run.document["train"]["selector_param"] = {{"beta", 0.5}};
  EXPECT_EQ(ClearValues(run.Run().Batches("bank").back()).count_nonzero().item<int>(), 18 * 3);
}

}  // namespace
}  // namespace cleave
