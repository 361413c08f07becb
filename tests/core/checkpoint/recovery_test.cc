#include <algorithm>
#include <random>

#include "absl/strings/str_format.h"

#include "core/session/failure.h"
#include "tests/support/federation.h"

namespace cleave {
namespace {

absl::Status Crashed() { return absl::UnavailableError("the power is off"); }

// Cuts one party's power at one of its frames or writes.
struct Fuse {
  enum class Way : uint8_t {
    // What it was sending or writing is lost.
    kBefore,
    // That gets through, but the party never learns of it.
    kAfter,
    // Its frames stay in its buffers from then on, and it runs until it needs an answer.
    kUnsent,
  };

  // Whether the party survives `act`, which it may or may not have done.
  absl::Status Pass(bool sends, const std::function<void()>& act) {
    const bool blown = ++events > at;
    if (!blown || (way == Way::kAfter && events == at + 1) || (way == Way::kUnsent && !sends))
      act();
    return blown && way != Way::kUnsent ? Crashed() : absl::OkStatus();
  }

  int64_t at = std::numeric_limits<int64_t>::max() - 1;
  Way way = Way::kBefore;
  int64_t events = 0;
};

class FusedLink final : public Link {
 public:
  FusedLink(std::unique_ptr<Link> link, Fuse& fuse) : link_(std::move(link)), fuse_(fuse) {}

  absl::Status Send(const Frame& frame) override {
    absl::Status sent;
    ABSL_RETURN_IF_ERROR(fuse_.Pass(true, [&] { sent = link_->Send(frame); }));
    return sent;
  }
  absl::StatusOr<Frame> Receive() override { return blown() ? Crashed() : link_->Receive(); }
  bool Close(const v1::Farewell& farewell) override {
    return link_->Close(blown() ? FarewellFor(Crashed()) : farewell);
  }
  void Cancel() override { link_->Cancel(); }
  const std::string& peer() const override { return link_->peer(); }
  Traffic traffic() const override { return link_->traffic(); }

 private:
  bool blown() const { return fuse_.events > fuse_.at; }

  std::unique_ptr<Link> link_;
  Fuse& fuse_;
};

class ThreeParties {
 public:
  // `changes` are to the job. Their `protect` lists that of each party, and their `shape` is the
  // leader's.
  explicit ThreeParties(const char* train, size_t rows = 20, const char* changes = "{}") {
    Json document = Yaml(R"(
      task: binary
      parties:
        - {name: bank, dataset: d, label: y, bottom: [{layer: Linear, out_features: 2}]}
        - name: bureau
          dataset: d
          bottom: [{layer: Linear, out_features: 2}, {layer: BatchNorm1d}, {layer: Dropout}]
        - {name: shop, dataset: d, bottom: [{layer: Linear, out_features: 2}]}
      top: [{layer: Dropout, p: 0.1}, {layer: Linear, out_features: 1}]
      optimizer: {optimizer: Adam, lr: 0.2, schedule: {scheduler: CosineAnnealingLR}}
      train: {batch_size: 6, validation: 0.4})");
    document["train"].update(Yaml(train));
    Json changed = Yaml(changes);
    for (size_t i = 0; i < changed["protect"].size(); ++i) {
      document["parties"][i]["protect"] = changed["protect"][i];
    }
    document["parties"][0]["shape"] = changed["shape"];
    for (const char* key : {"protect", "shape"}) changed.erase(key);
    document.update(changed);
    job_ = Must(ParseJob(document));
    for (size_t i = 0; i < parties.size(); ++i) {
      std::string csv = i == 0 ? "id,x,y\n" : "id,x,z\n";
      for (size_t id = 0; id < rows; ++id)
        absl::StrAppend(&csv, id, ",", id % (3 + 2 * i), ",", id % 2 * (id % 3 + i > 0 ? 1 : 0),
                        "\n");
      parties[i].dataset = Must(DatasetOf(csv));
      parties[i].write = [this, i](const auto& make) { return fuses[i].Pass(false, make); };
      parties[i].wrap = [this, i](std::unique_ptr<Link> link) {
        return std::make_unique<FusedLink>(std::move(link), fuses[i]);
      };
    }
  }

  void Run(absl::Duration interval = absl::ZeroDuration()) {
    Converse({parties.data(), &parties[1], &parties[2]}, Training(job_, interval));
  }

  // All that a job leaves that must not depend on breaks.
  std::string Result() const {
    const MemoryParty& leader = parties[0];
    std::string result = leader.findings.SerializeAsString() + leader.split.SerializeAsString();
    for (v1::Epoch epoch : leader.epochs) {
      epoch.clear_seconds();
      epoch.clear_validation_seconds();
      result += epoch.SerializeAsString();
    }
    for (const auto& [name, value] : leader.validation) result += absl::StrFormat("%a", value);
    for (const MemoryParty& party : parties) {
      v1::Leakage leakage = party.leakage;
      leakage.clear_seconds();
      result += party.blob + leakage.SerializeAsString();
    }
    return result;
  }

  std::array<MemoryParty, 3> parties = {{{"bank", 1}, {"bureau", 2}, {"shop", 3}}};
  std::array<Fuse, 3> fuses;

 private:
  Job job_;
};

// The parameter is the party that breaks, so that CTest's shares can take one each.
class Recovery : public testing::TestWithParam<size_t> {
 protected:
  // `span` is the most steps between two checkpoints.
  static void BreakEverywhere(const char* train, int64_t span = 1, const char* changes = "{}",
                              size_t rows = 20) {
    const size_t party = GetParam();
    ThreeParties unbroken(train, rows, changes);
    unbroken.Run();
    ASSERT_THAT(unbroken.parties[0].outcome, IsOk());
    std::mt19937 random(7 + party);
    for (int64_t at = 0; at < unbroken.fuses[party].events; ++at) {
      for (const Fuse::Way way : {Fuse::Way::kBefore, Fuse::Way::kAfter, Fuse::Way::kUnsent}) {
        SCOPED_TRACE(absl::StrCat("event ", at, ", way ", way));
        ThreeParties run(train, rows, changes);
        run.fuses[party] = {at, way};
        run.Run();
        // The link would otherwise pass a deadlock off as a break.
        for (const MemoryParty& each : run.parties)
          ASSERT_FALSE(absl::IsDeadlineExceeded(each.outcome)) << each.outcome;
        ASSERT_GT(std::exchange(run.fuses[party], {}).events, at);
        MemoryParty& crashed = run.parties[party];
        // Removals are not synced, and an alignment may be forgotten.
        if (random() % 2 == 0) crashed.checkpoints.merge(crashed.dropped);
        if (random() % 8 == 0) crashed.kept.clear();
        if (run.parties[0].blob.empty()) {
          ASSERT_TRUE(IsBreak(run.parties[0].outcome)) << run.parties[0].outcome;
          run.Run();
          ASSERT_THAT(run.parties[0].outcome, IsOk());
        }
        ASSERT_TRUE(run.Result() == unbroken.Result());
        ASSERT_LE(run.parties[0].steps, unbroken.parties[0].steps + span);
      }
    }
  }
};

INSTANTIATE_TEST_SUITE_P(EachParty, Recovery, testing::Range<size_t>(0, 3));

TEST_P(Recovery, GivesTheSameBitsAfterABreakAtAnyFrameOrWrite) {
  constexpr char kTrain[] =
      "{epochs: 9, precision: float16, early_stopping: {patience: 2, min_delta: 0.04}}";
  ThreeParties run(kTrain);
  run.Run();
  // So early stopping has work to do.
  ASSERT_EQ(run.parties[0].epochs.size(), run.parties[0].findings.best_epoch() + 2);
  ASSERT_GT(run.parties[0].findings.best_epoch(), 1);
  BreakEverywhere(kTrain);
}

// With a shape, the leader alone has the job's few steps, and not the automatic model's many.
TEST_P(Recovery, DoesSoInTheModelsThatOnlyJudge) {
  BreakEverywhere("{epochs: 1, compare: {seeds: 1}}", 1, "shape: [1]");
}

TEST(ComparisonRecovery, GivesTheSameBitsWithTheAutomaticModelAloneAndFurtherSeeds) {
  constexpr char kTrain[] = "{epochs: 1, compare: {seeds: 2}}";
  ThreeParties unbroken(kTrain);
  unbroken.Run();
  ASSERT_EQ(unbroken.parties[0].findings.comparison().joint_seeds_size(), 2);
  const int64_t events = unbroken.fuses[0].events;
  for (int64_t at = events - 10; at > 0; at -= events / 12) {
    ThreeParties run(kTrain);
    run.fuses[0] = {at, Fuse::Way::kAfter};
    run.Run();
    ASSERT_TRUE(IsBreak(run.parties[0].outcome)) << at << ": " << run.parties[0].outcome;
    run.fuses[0] = {};
    run.Run();
    EXPECT_TRUE(run.Result() == unbroken.Result()) << at;
  }
}

TEST_P(Recovery, DoesSoWithAPipelineALossyWireAndASelector) {
  BreakEverywhere("{epochs: 2, batch_size: 3, pipeline: 3, wire: int4, selector_param: {beta: 2}}",
                  4);
}

TEST_P(Recovery, DoesSoWithMasksEveryProtectionAndTheAudit) {
  constexpr char kChanges[] = R"(
    merge: {kind: sum, encryption: masks}
    protect:
      - {label_epsilon: 2, gradient_noise: 1, distance_correlation: 0.1}
      - {cut_clip: 2, cut_noise: 0.1})";
  constexpr char kTrain[] = "{epochs: 2, batch_size: 18}";
  ThreeParties run(kTrain, 60, kChanges);
  run.Run();
  ASSERT_TRUE(run.parties[0].leakage.has_labels_from_errors());
  ASSERT_EQ(run.parties[1].leakage.columns_size(), 2);
  BreakEverywhere(kTrain, 1, kChanges, 60);
}

// Each attempt makes new keys, which takes too long to break it everywhere.
TEST(PaillierRecovery, GivesTheSameBitsAfterABreakAtEachFrameOfAStep) {
  constexpr char kChanges[] = "merge: {kind: interactive, out_dim: 1, encryption: paillier}";
  ThreeParties unbroken("{epochs: 1}", 20, kChanges);
  unbroken.Run();
  ASSERT_THAT(unbroken.parties[0].outcome, IsOk());
  // The last step's four frames are followed by validation's two, and by two saves and their words.
  const int64_t end = unbroken.fuses[1].events - 6;
  for (int64_t at = end - 4; at < end; ++at) {
    ThreeParties run("{epochs: 1}", 20, kChanges);
    run.fuses[1] = {at, Fuse::Way::kAfter};
    run.Run();
    ASSERT_TRUE(IsBreak(run.parties[0].outcome)) << run.parties[0].outcome;
    run.fuses[1] = {};
    run.Run();
    EXPECT_THAT(run.parties[0].notes, ::testing::Contains("Resumed from step 1."));
    EXPECT_TRUE(run.Result() == unbroken.Result());
  }
}

TEST(Checkpoints, OfAPipelineAreAtItsDrainsWhicheverOfThemAreSaved) {
  for (const char* precision : {"float32", "float16"}) {
    const std::string train = absl::StrCat(
        "{epochs: 2, batch_size: 2, pipeline: 2, wire: int8, selector_param: {beta: 2}, ",
        "precision: ", precision, "}");
    ThreeParties rarely(train.c_str(), 250);
    rarely.Run(absl::InfiniteDuration());
    ThreeParties always(train.c_str(), 250);
    always.Run();
    std::vector<int64_t> steps;
    for (const Mark mark : always.parties[0].recorded) steps.push_back(mark.step);
    EXPECT_THAT(steps, ElementsAre(64, 75, 139, 150));
    always.parties[1].checkpoints.erase({0, 150});
    always.Run();
    EXPECT_EQ(always.parties[0].steps, 150 + 11);
    for (size_t i = 0; i < 3; ++i) EXPECT_TRUE(always.parties[i].blob == rarely.parties[i].blob);
  }
}

std::vector<int64_t> StepsOf(const MemoryParty& party) {
  std::vector<int64_t> steps;
  steps.reserve(party.checkpoints.size());
  for (const auto& [mark, blob] : party.checkpoints) steps.push_back(mark.step);
  return steps;
}

TEST(Checkpoints, ArePrunedToTheLastTwoThatAllHoldAndTheBest) {
  ThreeParties run("{epochs: 9, early_stopping: {patience: 4, min_delta: 100}}");
  run.Run();
  EXPECT_THAT(StepsOf(run.parties[0]), ElementsAre(2, 9, 10));
  EXPECT_THAT(StepsOf(run.parties[1]), ElementsAre(2, 8, 9, 10));
}

TEST(Checkpoints, FollowEpochsUnlessTheIntervalHasPassed) {
  ThreeParties run("{epochs: 30}");
  run.Run(absl::InfiniteDuration());
  ASSERT_EQ(run.parties[0].recorded.at(0).step, 2);
  for (const Mark mark : run.parties[0].recorded) EXPECT_EQ(mark.step % 2, 0);
  ThreeParties hasty("{epochs: 30}");
  hasty.Run(absl::Nanoseconds(1));
  EXPECT_EQ(hasty.parties[0].recorded.at(0).step, 1);
}

TEST(Checkpoints, ThatAreDamagedOrMisplacedGiveWayToOlderOnes) {
  using Files = std::map<Mark, std::string>;
  const struct {
    const char* name;
    std::function<void(Files& own, const Files& leaders)> spoil;
    int64_t steps_again;
  } cases[] = {
      {"cut short", [](Files& own, const Files&) { own[{0, 6}].resize(100); }, 1},
      {"a flipped bit", [](Files& own, const Files&) { own[{0, 6}].back() ^= 1; }, 1},
      {"another step's", [](Files& own, const Files&) { own[{0, 6}] = own[{0, 5}]; }, 1},
      {"another party's", [](Files& own, const Files& other) { own[{0, 6}] = other.at({0, 6}); },
       1},
      {"all gone", [](Files& own, const Files&) { own.clear(); }, 6},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    ThreeParties run("{epochs: 3}");
    run.Run();
    const std::string result = run.Result();
    c.spoil(run.parties[2].checkpoints, run.parties[0].checkpoints);
    run.Run();
    EXPECT_THAT(run.parties[0].outcome, IsOk());
    EXPECT_EQ(run.parties[0].steps, 6 + c.steps_again);
    EXPECT_THAT(
        run.parties[0].notes,
        ::testing::Contains(HasSubstr(c.steps_again == 6 ? "Began again" : "Resumed from step 5")));
    EXPECT_TRUE(run.Result() == result);
  }
}

TEST(Checkpoints, AJobShowsAsTrainingBeforeItsFirstStepAndAgainOnResuming) {
  ThreeParties run("{epochs: 2}");
  run.Run();
  run.parties[1].checkpoints.erase({0, 4});
  run.Run();
  const decltype(MemoryParty::shown) expected = {{1, 0}, {1, 1}, {1, 2}, {2, 2},
                                                 {2, 3}, {2, 4}, {2, 3}, {2, 4}};
  for (const MemoryParty& party : run.parties) EXPECT_EQ(party.shown, expected);
}

TEST(Checkpoints, OfANewerReleasePauseTheJobAndStay) {
  ThreeParties run("{epochs: 1}");
  run.Run();
  std::string& blob = run.parties[1].checkpoints[{0, 2}];
  const std::string_view format = R"("cleave.format":"1")";
  blob[blob.find(format) + format.size() - 2] = '7';
  const auto before = run.parties[1].checkpoints;
  run.Run();
  EXPECT_THAT(run.parties[1].outcome.message(), HasSubstr("format 7"));
  EXPECT_EQ(Decide(CauseOf(run.parties[1].outcome), {.resumed = true}), Disposition::kPause);
  EXPECT_TRUE(run.parties[1].checkpoints == before);
}

}  // namespace
}  // namespace cleave
