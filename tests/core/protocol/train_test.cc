#include "core/protocol/train.h"

#include <future>
#include <limits>

#include "core/base/status.h"
#include "core/protocol/opening.h"
#include "core/protocol/part.h"
#include "tests/support/memory_link.h"
#include "tests/support/tables.h"

namespace cleave {
namespace {

// Keeps what a job reports and saves.
struct Recorder : Reporter, Checkpoints {
  void Note(const std::string&) override {}
  void Advance(v1::JobState, const v1::Progress&) override {}
  void Aligned(const v1::Rows&) override {}
  void Validated(const Metrics&) override {}
  absl::Status EpochEnded(const v1::Epoch& epoch) override {
    epochs.push_back(epoch);
    return absl::OkStatus();
  }
  absl::Status SavePart(int64_t, std::string_view bytes) override {
    if (disk.ok()) blob = bytes;
    return disk;
  }
  absl::Status SaveSplit(const v1::SplitIds& ids) override {
    split = ids;
    return disk;
  }

  std::vector<v1::Epoch> epochs;
  std::string blob;
  v1::SplitIds split;
  absl::Status disk;
  absl::Status outcome;
};

struct TwoParties {
  void Train(const Tap& tap = nullptr) {
    Json document = Yaml(R"(
      task: binary
      parties:
        - {name: bank, dataset: d, label: y, bottom: [{layer: Linear, out_features: 3}]}
        - {name: bureau, dataset: d, bottom: [{layer: Linear, out_features: 2}, {layer: Dropout}]}
      top: [{layer: Linear, out_features: 1}]
      train: {epochs: 2, batch_size: 8, validation: 0.25})");
    document["train"]["precision"] = precision;
    const Job job = Must(ParseJob(document));
    std::string bank_csv = "id,y,a\n";
    std::string bureau_csv = "id,b\n";
    for (int i = 0; i < 40; ++i) {
      absl::StrAppend(&bank_csv, i, ",", i % 2, ",", i % 7, "\n");
      absl::StrAppend(&bureau_csv, i, ",", bureau_value(i), "\n");
    }
    const LinkPair links = MemoryLinks("bank", "bureau", tap);
    auto partner = std::async(std::launch::async, [&] {
      bureau.outcome = Serve(*links.at_partner, bureau_csv);
      links.at_partner->Close(FarewellFor(bureau.outcome));
    });
    bank.outcome = LeadTraining(std::array{links.at_leader.get()}, job,
                                Must(BindLeader(job, Must(DatasetOf(bank_csv)))),
                                {"bank", "job-1", Key(1), bank, bank, {}, {}});
    links.at_leader->Close(FarewellFor(bank.outcome));
    partner.get();
  }

  absl::Status Serve(Link& leader, const std::string& csv) {
    ABSL_ASSIGN_OR_RETURN(const v1::Invitation invitation, AwaitInvitation("bureau", leader));
    ABSL_ASSIGN_OR_RETURN(const Assignment assignment,
                          DecodeAssignment(invitation.train().assignment()));
    ABSL_RETURN_IF_ERROR(SendAdmission(leader, {}));
    return PartnerTraining(leader, assignment,
                           Must(BindPartner(assignment.block, Must(DatasetOf(csv)))),
                           {"bureau", invitation.job_id(), bureau_secret, bureau, bureau, {}, {}});
  }

  std::function<int(int)> bureau_value = [](int i) { return i % 5; };
  std::string precision = "float32";
  Key bureau_secret = Key(2);
  Recorder bank;
  Recorder bureau;
};

TEST(Training, LeavesEachPartyItsOwnPartAndCountsTheSameBytes) {
  TwoParties run;
  run.Train();
  ASSERT_THAT(run.bank.outcome, IsOk());
  ASSERT_THAT(run.bureau.outcome, IsOk());
  EXPECT_EQ(Must(DecodePart(run.bank.blob, "job-1")).step, 8);
  EXPECT_FALSE(Must(DecodePart(run.bureau.blob, "job-1")).top.has_value());
  EXPECT_THAT(DecodePart(run.bureau.blob, "job-2").status(), StatusIs(kDataLoss));
  EXPECT_EQ(run.bank.split.validation_size(), 10);
  EXPECT_GT(run.bank.epochs.at(1).bytes_received(), 40 * 2 * 4);
  EXPECT_EQ(run.bank.epochs.at(1).bytes_received(), run.bureau.epochs.at(1).bytes_sent());
  EXPECT_FALSE(run.bureau.epochs.at(1).has_train_loss());
}

TEST(Training, RepeatsExactlyButDependsOnThePartnersSecret) {
  std::array<TwoParties, 3> runs;
  runs[2].bureau_secret = Key(3);
  for (TwoParties& run : runs) run.Train();
  EXPECT_EQ(runs[0].bureau.blob, runs[1].bureau.blob);
  EXPECT_NE(runs[0].bureau.blob, runs[2].bureau.blob);
}

TEST(Training, LearnsNothingFromTheValidationRows) {
  TwoParties first;
  first.Train();
  const auto& held_out = first.bank.split.validation();
  TwoParties second;
  second.bureau_value = [&](int i) {
    return std::ranges::count(held_out, absl::StrCat(i)) > 0 ? 1000 + i : i % 5;
  };
  second.Train();
  EXPECT_EQ(first.bureau.blob, second.bureau.blob);
  EXPECT_EQ(first.bank.blob, second.bank.blob);
  EXPECT_NE(first.bank.epochs.at(0).validation(0).value(),
            second.bank.epochs.at(0).validation(0).value());
}

TEST(Training, FailsWithoutAModelOnAnyBadFrame) {
  const struct {
    Frame::BodyCase body;
    std::function<void(Frame&)> corrupt;
    const char* want;
  } cases[] = {
      {Frame::kHello, [](Frame& f) { f.mutable_hello()->set_protocol_version(9); },
       "version 9, but"},
      {Frame::kInvitation, [](Frame& f) { f.mutable_invitation()->set_job_id("../x"); },
       "malformed"},
      {Frame::kSetSize, [](Frame& f) { f.set_set_size(-1); }, "set_size -1"},
      {Frame::kBlinded, [](Frame& f) { f.mutable_blinded()->pop_back(); }, "of 1279 bytes"},
      {Frame::kBlinded, [](Frame& f) { f.set_blinded(std::string(1280, '\xFF')); },
       "invalid curve point"},
      {Frame::kBlinded, [](Frame& f) { f.set_blinded(std::string(1280, '\0')); },
       "invalid curve point"},
      {Frame::kCommonRows, [](Frame& f) { f.set_common_rows(std::string(5, '\0')); }, "impossible"},
      {Frame::kValidationRows, [](Frame& f) { f.set_validation_rows(std::string(5, '\xFF')); },
       "without training rows"},
      {Frame::kCutWidth, [](Frame& f) { f.set_cut_width(int64_t{1} << 40); }, "cut_width"},
      {Frame::kCut, [](Frame& f) { f.mutable_cut()->set_index(5); }, "cut 5 where 0 was due"},
      {Frame::kCut, [](Frame& f) { f.mutable_cut()->mutable_shape()->SwapElements(0, 1); },
       "not float32 [8, 2]"},
      {Frame::kCut, [](Frame& f) { f.mutable_cut()->set_dtype("int32"); }, "not float32"},
      {Frame::kCut, [](Frame& f) { f.mutable_cut()->set_data(std::string(64, '\xFF')); },
       "diverged after 0 steps"},
      {Frame::kCut, [](Frame& f) { f.Clear(); }, "an unknown frame where cut was due"},
      {Frame::kCutError, [](Frame& f) { f.mutable_cut_error()->mutable_data()->pop_back(); },
       "bank broke the protocol"},
      {Frame::kScoringCut, [](Frame& f) { f.set_saved(8); }, "saved where scoring_cut was due"},
      {Frame::kSaved, [](Frame& f) { f.set_saved(7); }, "saved 7"},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.want);
    TwoParties run;
    run.Train([&](const std::string&, Frame& frame) {
      if (frame.body_case() == c.body) c.corrupt(frame);
    });
    EXPECT_THAT(std::string(run.bank.outcome.message()), HasSubstr(c.want));
    EXPECT_FALSE(IsBadInput(run.bank.outcome));
    EXPECT_THAT(run.bureau.outcome, Not(IsOk()));
    EXPECT_EQ(run.bank.blob, "");
  }
}

TEST(Training, SkipsAStepOnAllPartiesWhenOneOverflows) {
  const auto updates = [](const Recorder& party) {
    const NamedTensors state =
        Must(DecodePart(party.blob, "job-1")).bottom.value().model.State().optimizer;
    return std::pair(state.at("0.weight.step").item<int64_t>(), state.at("scale").item<double>());
  };
  std::array<TwoParties, 2> runs;
  for (TwoParties& run : runs) run.precision = "float16";
  runs[0].Train();
  // An error that only the partner's backward pass overflows on, at every step.
  runs[1].Train([](const std::string&, Frame& frame) {
    if (frame.has_cut_error() && frame.cut_error().index() >= 4) {
      std::ranges::fill(*frame.mutable_cut_error()->mutable_data(), '\x50');
    }
  });
  for (const TwoParties& run : runs) {
    ASSERT_THAT(run.bank.outcome, IsOk());
    EXPECT_EQ(updates(run.bank), updates(run.bureau));
  }
  EXPECT_GT(updates(runs[0].bank).first, 4);
  EXPECT_LE(updates(runs[1].bank).first, 4);
  EXPECT_LE(updates(runs[1].bank).second, Updater::kFirstScale / 16);
}

TEST(Training, NamesAPartnerThatCannotSaveButNotItsPath) {
  TwoParties run;
  run.bureau.disk = absl::ResourceExhaustedError("/srv/secret/blob: No space left");
  run.Train();
  EXPECT_THAT(run.bank.outcome, StatusIs(kResourceExhausted, Not(HasSubstr("secret"))));
  EXPECT_EQ(BlamedParty(run.bank.outcome), "bureau");
  EXPECT_EQ(run.bank.blob, "");
}

}  // namespace
}  // namespace cleave
