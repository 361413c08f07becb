#include "core/base/document.h"

#include "core/base/fields.h"
#include "tests/support/checks.h"

namespace cleave {
namespace {

TEST(ParseDocument, ReadsEverySpellingOfOneDocumentAlike) {
  using std::string_literals::operator""s;
  const struct {
    const char* name;
    std::string text;
  } cases[] = {
      {"block YAML", "a: 1\nb:\n  - é\n  - 0.5\n"},
      {"JSON with tabs and escapes", "{\n\t\"a\": 1,\n\t\"b\": [\"\\u00e9\", 0.5]\n}"},
      {"byte-order mark and CRLF",
       "\xEF\xBB\xBF"
       "a: 1\r\nb: [é, 0.5]\r\n"},
      {"Windows-1252", "a: 1\nb: [\xE9, 0.5]\n"},
      {"UTF-16",
       "\xFF\xFE{\0a\0:\0 \0"
       "1\0,\0b\0:\0 \0[\0\xE9\0,\0"
       "0\0.\0"
       "5\0]\0}\0"s},
      {"JSON with comments", "// note\n{\"a\": 1, /* b */ \"b\": [\"é\", 0.5]}"},
      {"old Mac", "a: 1\rb:\r  - é\r  - 0.5\r"},
      {"pasted from a page", "a:\u00A01\nb:\n\u00A0\u00A0-\u00A0é\n  - 0.5\n"},
      {"combining accent", "a: 1\nb: [e\u0301, 0.5]\n"},
      {"document markers", "---\na: 1\nb: [é, 0.5]\n---\n"},
      {"merge key", "a: 1\n<<: {a: 2, b: [é, 0.5]}\n"},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    EXPECT_EQ(Yaml(c.text).dump(), R"({"a":1,"b":["é",0.5]})");
  }
}

TEST(ParseDocument, KeepsANoBreakSpaceInAName) {
  EXPECT_EQ(Yaml("[a\u00A0b, ':\u00A0']"), Json({"a\u00A0b", ":\u00A0"}));
}

TEST(ParseDocument, RefusesWhatItCouldMisreadOrNotHold) {
  std::string bomb = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n";
  for (int i = 1; i < 12; ++i) {
    const std::string last = absl::StrCat("*a", i - 1, ", ");
    absl::StrAppend(&bomb, "a", i, ": &a", i, " [", last, last, last, last, last, last, "]\n");
  }
  const struct {
    std::string text;
    const char* want;
  } cases[] = {
      {"", "empty"},
      {"a: 1\nb: 2\na: 3\n", "line 3: the key \"a\" is given twice"},
      {R"({"x": {"a": 1, "a": 2}})", "the key \"a\" is given twice"},
      {"a: [1, 2\nb: 3\n", "line 2"},
      {"a: 1\n---\nb: 2\n", "a second document"},
      {"{a: 1},", "line 1, column 7: a comma"},
      {"a: &a [*a]", "nested more than the limit of 32"},
      {std::string(100'000, '[') + std::string(100'000, ']'), "nested more than the limit of 32"},
      {bomb, "aliases"},
  };
  for (const auto& c : cases) {
    EXPECT_THAT(ParseDocument(c.text).status(), StatusIs(kInvalidArgument, HasSubstr(c.want)));
  }
}

TEST(Fields, KeepsNamesAsWrittenAndReadsNumbersInAnySpelling) {
  const Json document = Yaml("{names: [007, 1.50, 1e3, no, true, 12], lr: 1e-3, n: 2.0, on: Yes}");
  Fields fields(document, "");
  EXPECT_THAT(fields.Texts("names"), ElementsAre("007", "1.50", "1e3", "no", "true", "12"));
  EXPECT_EQ(fields.Number("lr", {}), 0.001);
  EXPECT_EQ(fields.Int("n", {}), 2);
  EXPECT_TRUE(fields.Bool("on", false));
  EXPECT_THAT(fields.Finish(), IsOk());
}

TEST(Fields, BlamesAMisspeltKeyBeforeTheMissingOne) {
  const Json document = Yaml("{widht: 3}");
  Fields fields(document, "top[0]");
  fields.Int("width", {});
  EXPECT_EQ(fields.Finish().message(),
            R"(top[0].widht: unknown key "widht". Did you mean "width"?)");
}

}  // namespace
}  // namespace cleave
