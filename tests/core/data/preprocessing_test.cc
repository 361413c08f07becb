#include "core/data/preprocessing.h"

#include <numeric>

#include "core/base/status.h"
#include "tests/support/tables.h"

namespace cleave {
namespace {

absl::StatusOr<Preprocessing> FitAll(const Dataset& dataset, const Rows& rows,
                                     const InputForm& form = {},
                                     std::vector<std::string>* notes = nullptr) {
  std::vector<size_t> columns(dataset.table().names().size());
  std::iota(columns.begin(), columns.end(), 0);
  std::vector<std::string> unread;
  return Preprocessing::Fit(form, dataset, columns, rows, notes != nullptr ? *notes : unread);
}

Dataset OneColumn(int rows, const std::function<std::string(int)>& cell) {
  std::string csv = "id,x\n";
  for (int i = 0; i < rows; ++i) absl::StrAppend(&csv, i, ",\"", cell(i), "\"\n");
  return Must(DatasetOf(csv));
}

TEST(Preprocessing, ScalesFillsAndEncodesByTheTrainingRowsAlone) {
  const Dataset dataset = Must(DatasetOf("id,age,home\na,10,rent\nb,30,own\nc,NA,\nd,1020,boat\n"));
  const Preprocessing fitted = Must(FitAll(dataset, {0, 1, 2}));
  EXPECT_THAT(Values(Must(fitted.Apply(dataset, {0, 1, 2, 3}))), ElementsAre(-1, 0, 1,  //
                                                                             1, 1, 0,   //
                                                                             0, 0, 0,   //
                                                                             100, 0, 0));
}

TEST(Preprocessing, BindsANewTablesColumnsByNameAfterBeingSaved) {
  const Dataset trained = Must(DatasetOf("id,age,home\na,10,rent\nb,30,own\n"));
  const Preprocessing saved =
      Preprocessing::FromJson(Json::parse(Must(FitAll(trained, {0, 1})).ToJson().dump()));
  EXPECT_THAT(Values(Must(saved.Apply(Must(DatasetOf("home,new,id,AGE\nown,5,z,40\n")), {0}))),
              ElementsAre(2, 1, 0));
  EXPECT_THAT(saved.CheckColumns(Must(DatasetOf("id,age\nz,40\n"))),
              StatusIs(kInvalidArgument, HasSubstr("no column \"home\"")));
  EXPECT_THAT(saved.Apply(Must(DatasetOf("id,age,home\nz,old,own\n")), {0}).status(),
              StatusIs(kInvalidArgument, HasSubstr("line 2, column \"age\": \"old\"")));
}

TEST(Preprocessing, NeverTurnsAColumnOfNumbersIntoText) {
  const struct {
    const char* name;
    std::function<std::string(int)> cell;
    const char* want;
  } cases[] = {
      {"a stray word", [](int i) { return i == 7 ? "twelve" : absl::StrCat(i); }, "line 9"},
      {"infinity", [](int i) { return i == 3 ? "inf" : absl::StrCat(i); }, "line 5"},
      {"decimal commas", [](int i) { return absl::StrCat(i, ",5"); }, "line 2"},
      {"currency", [](int i) { return absl::StrCat("$", i); }, "line 2"},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    const Dataset dataset = OneColumn(30, c.cell);
    const absl::Status status = FitAll(dataset, dataset.rows_by_id()).status();
    EXPECT_THAT(status, StatusIs(kInvalidArgument, HasSubstr(c.want)));
    EXPECT_THAT(PeerMessage(status).value_or(""),
                testing::StartsWith("a value in column \"x\" is"));
  }
}

TEST(Preprocessing, TakesCodesAsText) {
  const Dataset dataset =
      OneColumn(30, [](int i) { return i % 3 == 0 ? "3+" : absl::StrCat(i % 3); });
  EXPECT_EQ(Must(FitAll(dataset, dataset.rows_by_id())).width(), 3);
}

TEST(Preprocessing, ReportsColumnsThatItCannotUseInFull) {
  std::vector<std::string> notes;
  const Dataset names = OneColumn(150, [](int i) { return absl::StrCat("name", i); });
  EXPECT_EQ(Must(FitAll(names, names.rows_by_id(), {}, &notes)).width(), 100);
  const Dataset constant = OneColumn(4, [](int i) { return i < 3 ? "0.1" : "9"; });
  const Preprocessing fitted = Must(FitAll(constant, {0, 1, 2}, {}, &notes));
  EXPECT_THAT(Values(Must(fitted.Apply(constant, {0, 3}))), ElementsAre(0, 0));
  EXPECT_THAT(notes, ElementsAre(HasSubstr("150 different values"), HasSubstr("constant")));
}

TEST(Preprocessing, NoneTakesNumbersAsTheyAreAndNothingElse) {
  const Dataset dataset = Must(DatasetOf("id,x\na,1.5\nb,-300\nc,\n"));
  const Preprocessing fitted = Must(FitAll(dataset, {0, 1}, {Preprocess::kNone}));
  EXPECT_THAT(Values(Must(fitted.Apply(dataset, {0, 1}))), ElementsAre(1.5, -300));
  EXPECT_THAT(fitted.Apply(dataset, {2}).status(), StatusIs(kInvalidArgument, HasSubstr("line 4")));
}

TEST(Preprocessing, ReadsASequenceWithoutTheEmptyStepsAtItsEnds) {
  const Dataset dataset =
      Must(DatasetOf("id,a1,b1,a2,b2,a3,b3\n"
                     "full,1,10,3,30,1,10\n"
                     "short,3,30,,,NA,\n"
                     "late,,,,20,2,\n"
                     "empty,,,,,,\n"));
  const Preprocessing fitted = Must(FitAll(dataset, {0, 1}, {.shape = {kSteps, 2}}));
  const Value x = Must(Preprocessing::FromJson(fitted.ToJson()).Apply(dataset, {0, 1, 2, 3}));
  EXPECT_THAT(Values(x.lengths), ElementsAre(3, 1, 2, 1));
  EXPECT_TRUE(
      x.tensor.equal(TensorOf("[[[-1, -1], [1, 1], [-1, -1]], [[1, 1], [0, 0], [0, 0]], "
                              " [[0, 0], [0, 0], [0, 0]], [[0, 0], [0, 0], [0, 0.0]]]")));
  const Preprocessing raw = Must(FitAll(dataset, {0}, {Preprocess::kNone, {kSteps, 2}}));
  EXPECT_THAT(Values(Must(raw.Apply(dataset, {1}))), ElementsAre(3, 30, 0, 0, 0, 0));
  EXPECT_THAT(raw.Apply(dataset, {2}).status(), IsInvalid("line 4, column \"a2\""));
}

TEST(Preprocessing, GivesAShapeOnlyNumbers) {
  const Dataset dataset = Must(DatasetOf("id,a,b\nx,1,5\ny,3,5\nz,2,own\n"));
  const Value x = Must(Must(FitAll(dataset, {0, 1}, {.shape = {1, 2}})).Apply(dataset, {0, 1}));
  EXPECT_TRUE(x.tensor.equal(TensorOf("[[[-1, 0]], [[1, 0.0]]]")));
  EXPECT_THAT(FitAll(dataset, {0, 2}, {.shape = {1, 2}}).status(), IsInvalid("line 4"));
}

}  // namespace
}  // namespace cleave
