#include "core/serving/lookups.h"

#include "ATen/ops/zeros.h"

#include "tests/support/checks.h"
#include "tests/support/federation.h"
#include "tests/support/tables.h"

namespace cleave {
namespace {

// The parts of a model with cuts three wide. Only the bank holds id 5.
struct Served {
  explicit Served(const char* merge = "{kind: concat}") {
    Json document = Yaml(R"(
      task: binary
      parties:
        - {name: bank, dataset: d, label: y, bottom: [{layer: Linear, out_features: 3}]}
        - {name: bureau, dataset: d, bottom: [{layer: Linear, out_features: 3}]}
      top: [{layer: Linear, out_features: 1}]
      train: {epochs: 0, validation: 0})");
    document["merge"] = Yaml(merge);
    bank.dataset = Must(DatasetOf("id,y,x\n1,0,3\n2,1,1\n3,0,4\n4,1,1\n5,0,3\n"));
    bureau.dataset = Must(DatasetOf("id,z\n1,2\n2,7\n3,1\n4,8\n"));
    Converse({&bank, &bureau}, Training(Must(ParseJob(document))));
  }

  absl::Status LookUp(const std::vector<Asked>& rows, const Tap& tap = nullptr) {
    Converse({&bank, &bureau}, Scoring(rows), tap);
    return bank.outcome;
  }

  MemoryParty bank{"bank", 1};
  MemoryParty bureau{"bureau", 2};
};

TEST(Lookups, UnderPaillierGiveAPartialScoreFromTheLeadersCutAlone) {
  Served served("{kind: interactive, out_dim: 2, activation: none, encryption: paillier}");
  ASSERT_THAT(served.LookUp({{"1"}, {"5"}}), IsOk());
  const v1::ScoreResponse& scores = served.bank.scores;
  EXPECT_EQ(scores.rows(0).status(), v1::ROW_STATUS_OK);
  EXPECT_EQ(scores.rows(1).status(), v1::ROW_STATUS_PARTIAL);

  const Part part = served.bank.part();
  const LiveTable table = Must(LiveTable::Of(part, served.bank.dataset.value(), Key(1)));
  const at::Tensor own = table.Look(std::vector<std::string>{"5"}).values;
  const Top& top = part.top.value();
  const auto alone = top.Scores(Must(top.Output({own, at::zeros({1, 2})}))).item<double>();
  EXPECT_NEAR(scores.rows(1).scores(0), alone, 1e-6);
  // The bank has the same values for both ids.
  EXPECT_GT(std::abs(scores.rows(0).scores(0) - alone), 1e-4);
}

TEST(Lookups, FailOnAnyBadFrame) {
  Served served;
  EXPECT_THAT(served.LookUp({{"1"}, {"2"}}), IsOk());
  const struct {
    Frame::BodyCase body;
    std::function<void(Frame&)> corrupt;
    const char* want;
  } cases[] = {
      {Frame::kInvitation,
       [](Frame& f) { f.mutable_invitation()->mutable_score()->set_dataset("../d"); }, "malformed"},
      {Frame::kCutWidth, [](Frame& f) { f.set_cut_width(4); }, "cut_width 4"},
      {Frame::kLookup, [](Frame& f) { f.set_saved(1); }, "other than a lookup"},
      {Frame::kLookup,
       [](Frame& f) {
         while (f.lookup().keys_size() <= 1024) f.mutable_lookup()->add_keys("x");
       },
       "other than a lookup"},
      {Frame::kFound, [](Frame& f) { f.mutable_found()->mutable_outcomes()->RemoveLast(); },
       "another size"},
      {Frame::kFound, [](Frame& f) { f.mutable_found()->mutable_cuts()->pop_back(); },
       "another size"},
      {Frame::kFound, [](Frame& f) { f.mutable_found()->set_outcomes(1, v1::OUTCOME_UNSPECIFIED); },
       "unknown outcome"},
      {Frame::kFound, [](Frame& f) { f.mutable_found()->set_cuts(std::string(24, '\xFF')); },
       "not finite"},
  };
  for (const auto& c : cases) {
    const absl::Status status =
        served.LookUp({{"1"}, {"2"}}, [&](const std::string&, Frame& frame) {
          if (frame.body_case() == c.body) c.corrupt(frame);
        });
    EXPECT_THAT(status, StatusIs(kFailedPrecondition, HasSubstr(c.want)));
  }
}

}  // namespace
}  // namespace cleave
