// Live conversations in which one frame is altered: every field of every kind of frame, in turn.
#include <set>

#include "tests/support/federation.h"
#include "tests/support/frame_edits.h"

namespace cleave {
namespace {

constexpr char kTamperedJob[] = R"(
  task: binary
  parties:
    - {name: bank, dataset: d, label: y}
    - {name: bureau, dataset: d, bottom: [{layer: Linear, out_features: 2}]}
  top: [{layer: Linear, out_features: 1}]
  train: {epochs: 1, batch_size: -1, validation: 0.25})";

// Each conversation starts from a copy of the parties.
class Tampering : public testing::Test {
 protected:
  Tampering() { UseComputeThreads(1); }

  Leading TrainingOf(const char* changes) {
    Json document = Yaml(kTamperedJob);
    document.merge_patch(Yaml(changes));
    const Job job = Must(ParseJob(document));
    std::string csv = "id,y,x\n";
    for (int i = 0; i < 12; ++i) absl::StrAppend(&csv, i, ",", i % 2, ",", i % 5, "\n");
    parties_.clear();
    for (const auto& block : job.parties) {
      parties_.emplace_back(block.name, parties_.size()).dataset = Must(DatasetOf(csv));
    }
    return Training(job);
  }

  // Runs `lead` once for each edit whose name matches `wanted`, unless an earlier call has made
  // that edit. Returns how many runs failed, and leaves the parties as an unaltered run does.
  int Tamper(const Leading& lead, const std::string& wanted = ".") {
    const auto matches = testing::Matches(testing::ContainsRegex(wanted));
    const std::set<std::string> edits = EditsMade(lead);
    std::vector<MemoryParty> unaltered = std::move(after_);
    int failed = 0;
    for (const std::string& edit : edits) {
      if (!matches(edit) || !made_.insert(edit).second) continue;
      SCOPED_TRACE(edit);
      EditsMade(lead, edit);
      ExpectOutcome(edit, unaltered);
      failed += after_[0].outcome.ok() ? 0 : 1;
    }
    parties_ = std::move(unaltered);
    return failed;
  }

 private:
  void ExpectOutcome(const std::string& edit, const std::vector<MemoryParty>& unaltered) const {
    const auto matches = [&](const char* pattern) {
      return testing::Matches(testing::ContainsRegex(pattern))(edit);
    };
    const std::string sender = edit.substr(0, edit.find(' '));
    bool sender_blamed = false;
    for (const MemoryParty& party : after_) {
      if (party.outcome.ok()) continue;
      EXPECT_NE(CauseOf(party.outcome), Cause::kUnknown) << party.name << ": " << party.outcome;
      sender_blamed |=
          CauseOf(party.outcome) == Cause::kBrokenProtocol && BlamedParty(party.outcome) == sender;
    }
    // An edit that breaks a frame's form is always noticed.
    if (matches(
            R"(another kind|\.(dtype|shape):|\.index: (-1|3|92)|\.data: (shorter|longer|empty))")) {
      EXPECT_TRUE(sender_blamed);
    }
    const MemoryParty& leader = after_[0];
    if (!leader.outcome.ok()) {
      EXPECT_TRUE(leader.blob == parties_[0].blob);
      // The leader's owner is not sent looking for a mistake of their own. Points that come back
      // wrong are the exception, as they look like other ids.
      EXPECT_TRUE(BlamedParty(leader.outcome) || matches("reblinded") ||
                  !IsBadInput(leader.outcome))
          << leader.outcome;
    } else if (!matches(R"(\.(data|overflowed|job_id|train|validation):)") &&
               leader.depth == unaltered[0].depth) {
      // Only those fields hold values that a receiver has to take on trust. The depth that
      // `pipeline: auto` chooses depends on timing.
      for (size_t i = 0; i < after_.size(); ++i) EXPECT_TRUE(after_[i].blob == unaltered[i].blob);
    }
  }

  // Makes the edit of that name, or none. Returns the names of all that the frames allow.
  std::set<std::string> EditsMade(const Leading& lead, const std::string& chosen = "") {
    after_ = parties_;
    std::vector<MemoryParty*> pointers;
    pointers.reserve(after_.size());
    for (MemoryParty& party : after_) pointers.push_back(&party);
    std::mutex mutex;
    std::set<std::string> names;
    std::map<std::string, int> seen;
    Converse(pointers, lead, [&](const std::string& sender, Frame& frame) {
      const std::scoped_lock lock(mutex);
      const std::string kind = absl::StrCat(sender, " ", KindOf(frame));
      // Some kinds mean another thing the second time.
      if (sender == "shop" || ++seen[kind] > 2) return;
      const FrameEdits edits = EditsOf(frame, absl::StrCat(kind, " ", seen[kind]));
      for (const auto& [name, make] : edits) names.insert(name);
      if (edits.contains(chosen)) edits.at(chosen)();
    });
    if (chosen.empty()) EXPECT_THAT(after_[0].outcome, IsOk());
    return names;
  }

  static std::string KindOf(const Frame& frame) {
    const auto* field = Frame::descriptor()->FindFieldByNumber(frame.body_case());
    std::string kind(field->name());
    if (field->message_type() == v1::Batch::descriptor()) {
      const auto& body = Frame::GetReflection()->GetMessage(frame, field);
      kind += " of " + google::protobuf::DynamicCastMessage<v1::Batch>(body).dtype();
    }
    if (frame.has_invitation()) absl::StrAppend(&kind, " for ", frame.invitation().purpose_case());
    return frame.resume() > 0 ? kind + " from a checkpoint" : kind;
  }

  std::vector<MemoryParty> parties_;
  std::vector<MemoryParty> after_;
  std::set<std::string> made_;
};

const std::vector<Asked>& TwoIds() {
  static const std::vector<Asked> kIds = {{"1"}, {"nobody"}};
  return kIds;
}

TEST_F(Tampering, IsRefusedOrHarmlessInTrainingResumingAndScoring) {
  const Leading train = TrainingOf("train: {epochs: 2, early_stopping: loss}");
  EXPECT_GT(Tamper(train), 100);
  // This time there are checkpoints to resume from.
  EXPECT_GT(Tamper(train), 0);
  EXPECT_GT(Tamper(&MemoryParty::Predict), 0);
  EXPECT_GT(Tamper(Scoring(TwoIds())), 0);
  for (const char* changes :
       {"train: {batch_size: 3, pipeline: auto, wire: int4, selector_param: {beta: 0.5}}",
        "train: {batch_size: 3, pipeline: 2, wire: int8}",
        "train: {precision: float16, wire: float16}"}) {
    EXPECT_GT(Tamper(TrainingOf(changes)), 0) << changes;
  }
}

TEST_F(Tampering, IsRefusedOrHarmlessUnderMasks) {
  const Leading train = TrainingOf(R"(
    parties:
      - {name: bank, dataset: d, label: y}
      - {name: bureau, dataset: d, bottom: [{layer: Linear, out_features: 2}]}
      - {name: shop, dataset: d, bottom: [{layer: Linear, out_features: 2}]}
    merge: {kind: sum, encryption: masks})");
  EXPECT_GT(Tamper(train, "mask|roster"), 0);
  EXPECT_GT(Tamper(Scoring(TwoIds()), "mask|lookup|found"), 0);
}

// Each run makes a key, so this leaves out the fields that clear frames have too.
TEST_F(Tampering, IsRefusedOrHarmlessUnderPaillier) {
  const std::string wanted = "(key|share|masked|opened|operands|\\.data): (zeros|ones)";
  const Leading train = TrainingOf("merge: {kind: interactive, out_dim: 1, encryption: paillier}");
  EXPECT_GT(Tamper(train, wanted), 0);
  EXPECT_GT(Tamper(Scoring(TwoIds()), "found.*longer"), 0);
}

}  // namespace
}  // namespace cleave
