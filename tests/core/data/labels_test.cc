#include "core/data/preprocess/labels.h"

#include "tests/support/tables.h"

namespace cleave {
namespace {

absl::StatusOr<Labels> LabelsOf(const std::vector<std::string>& cells, Task task,
                                const std::optional<std::string>& positive = std::nullopt) {
  std::string csv = "id,y\n";
  for (size_t i = 0; i < cells.size(); ++i) absl::StrAppend(&csv, i, ",", cells[i], "\n");
  return ReadLabels(Must(DatasetOf(csv)).table().column(0), task, positive, "parties[0]");
}

TEST(ReadLabels, FindsThePositiveClass) {
  const struct {
    std::vector<std::string> cells;
    std::optional<std::string> positive;
    const char* want;
  } cases[] = {
      {{"1.0", "0", "1"}, {}, "1"},
      {{"TRUE", "false", "true"}, {}, "TRUE"},
      {{"yes", "No", "yes"}, {}, "yes"},
      {{"bad", "good", "bad"}, "bad", "bad"},
      {{"0", "1", "0"}, "0", "0"},
      {{"2", "1", "2"}, "2.0", "2"},
      {{"-1", "1", "-1"}, "-1", "-1"},
      {{"9007199254740993", "9007199254740992", "9007199254740993"},
       "9007199254740993",
       "9007199254740993"},
  };
  for (const auto& c : cases) {
    const Labels labels = Must(LabelsOf(c.cells, Task::kBinary, c.positive));
    EXPECT_EQ(labels.classes.at(1), c.want);
    EXPECT_THAT(labels.values, ElementsAre(1, 0, 1)) << c.want;
  }
}

TEST(ReadLabels, OrdersClassesByValueAndSkipsGaps) {
  const Labels labels = Must(LabelsOf({"10", "9", "NA", "-1", "other"}, Task::kMulticlass));
  EXPECT_THAT(labels.classes, ElementsAre("-1", "9", "10", "other"));
  EXPECT_THAT(Values(labels.Gather({0, 1, 3, 4}).to(at::kFloat)), ElementsAre(2, 1, 0, 3));
  EXPECT_FALSE(labels.Has(2));
}

TEST(ReadLabels, NeverGuesses) {
  const auto refused = [](const char* want) { return StatusIs(kInvalidArgument, HasSubstr(want)); };
  EXPECT_THAT(LabelsOf({"good", "bad", "good"}, Task::kBinary).status(),
              refused("positive: \"bad\""));
  EXPECT_THAT(LabelsOf({"1", "2"}, Task::kBinary).status(), refused("Say which one"));
  EXPECT_THAT(LabelsOf({"a", "b"}, Task::kBinary, "c").status(), refused("parties[0].positive"));
  EXPECT_THAT(LabelsOf({"0", "1", "0", "1", "l"}, Task::kBinary).status(), refused("line 6"));
  EXPECT_THAT(LabelsOf({"1", "1"}, Task::kBinary).status(), refused("one class"));
  EXPECT_THAT(LabelsOf({"1.5", "high"}, Task::kRegression).status(), refused("line 3"));
}

}  // namespace
}  // namespace cleave
