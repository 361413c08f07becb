#include "core/train/split/split.h"

#include <algorithm>
#include <set>

#include "core/train/split/saved_split.h"
#include "tests/support/tables.h"

namespace cleave {
namespace {

// 200 rows. One in ten is positive, a customer has four, and a day has five.
struct Loans {
  explicit Loans(const std::string& train, int seed = 0, const char* id = "loan") {
    job = Must(ParseJob(Yaml(absl::StrCat(R"(
      task: binary
      parties:
        - {name: bank, dataset: d, label: y, bottom: [{layer: Linear, out_features: 1}]}
        - {name: bureau, dataset: d, bottom: [{layer: Linear, out_features: 1}]}
      top: [{layer: Linear, out_features: 1}]
      seed: )",
                                          seed, "\n      train: {", train, "}"))));
    std::string csv = "loan,customer,day,y,x\n";
    for (int i = 0; i < 200; ++i) {
      absl::StrAppend(&csv, i, ",c", i % 50, ",", 1 + i / 5 % 20, "/", 1 + i / 100, "/2031,",
                      i % 10 == 0 ? 1 : 0, ",1\n");
    }
    data = std::make_shared<PartyData>(
        Must(BindLeader(job, ReaderOf(csv, absl::StrCat("{repeats: many, id: ", id, "}")))));
  }

  absl::StatusOr<Split> Draw() const {
    return DrawSplit(job, *data, data->usable(), {}, SavedSplit(data->dataset, {}));
  }

  Job job;
  std::shared_ptr<PartyData> data;
};

int64_t Positives(const Rows& rows) {
  return std::ranges::count_if(rows, [](int64_t row) { return row % 10 == 0; });
}

size_t Customers(const Rows& rows) {
  std::set<int64_t> customers;
  for (const int64_t row : rows) customers.insert(row % 50);
  return customers.size();
}

TEST(DrawSplit, HoldsOutTheShareOfEachClassUnlessToldNotTo) {
  std::set<int64_t> unstratified;
  std::set<Rows> drawn;
  for (int seed = 0; seed < 10; ++seed) {
    const Split split = Must(Loans("validation: 0.2", seed).Draw());
    EXPECT_EQ(split.validation.size(), 40);
    EXPECT_EQ(split.train.size(), 160);
    EXPECT_EQ(Positives(split.validation), 4);
    drawn.insert(split.validation);
    unstratified.insert(Positives(Must(Loans("stratify: false", seed).Draw()).validation));
  }
  EXPECT_EQ(drawn.size(), 10);
  EXPECT_GT(unstratified.size(), 1);
}

TEST(DrawSplit, KeepsACustomersRowsOnOneSide) {
  for (const Loans& loans : {Loans("group_by: customer"), Loans("", 0, "customer"),
                             Loans("group_by: customer", 0, "[customer, day]")}) {
    const Split split = Must(loans.Draw());
    EXPECT_EQ(Customers(split.validation), 10);
    EXPECT_EQ(Customers(split.train), 40);
    EXPECT_THAT(loans.data->FeatureNames(), Not(testing::Contains("customer")));
  }
}

TEST(DrawSplit, ByTimeHoldsOutTheLatestWholeDays) {
  const Loans loans("split_by: day, validation: 0.21");
  const Split split = Must(loans.Draw());
  EXPECT_EQ(std::ranges::max(split.train), 159);
  EXPECT_EQ(split.validation.size(), 40);
  EXPECT_THAT(loans.data->FeatureNames(), ElementsAre("customer", "x"));
  EXPECT_EQ(Must(Loans("split_by: loan").Draw()).validation, split.validation);
  EXPECT_THAT(Loans("split_by: x").Draw().status(), IsInvalid("all have one time"));
}

TEST(DrawSplit, KeepsRowsFromEarlyStoppingForAComparison) {
  const Split split = Must(Loans("compare: true, early_stopping: auc").Draw());
  EXPECT_EQ(Positives(split.test), 2);
  EXPECT_EQ(split.test.size(), 20);
  Rows all = split.train;
  for (const Rows& rows : {split.validation, split.test})
    all.insert(all.end(), rows.begin(), rows.end());
  EXPECT_EQ(all.size(), 200);
  EXPECT_EQ(CountDistinct(all), 200);
}

TEST(DrawFolds, JudgesEveryRowOnceByAModelThatNeverSawItsCustomer) {
  const Loans loans("folds: 5, group_by: customer, early_stopping: loss");
  std::multiset<int64_t> judged;
  for (const Split& fold : Must(DrawFolds(loans.job, *loans.data, loans.data->usable()))) {
    judged.insert(fold.test.begin(), fold.test.end());
    EXPECT_EQ(Positives(fold.test), 4);
    EXPECT_THAT(
        (std::array{Customers(fold.train), Customers(fold.validation), Customers(fold.test)}),
        ElementsAre(32, 8, 10));
  }
  EXPECT_EQ(judged, std::multiset(loans.data->usable().begin(), loans.data->usable().end()));
}

}  // namespace
}  // namespace cleave
