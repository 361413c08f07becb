#include "core/base/text.h"

#include "core/base/unicode.h"
#include "tests/support/checks.h"

namespace cleave {
namespace {

TEST(CheckName, TakesAnyScriptButNothingThatAShellOrAPathWouldRead) {
  for (const char* name : {"bank", "Bank_2.eu-west", "银行", "2024"}) {
    EXPECT_THAT(CheckName("name", name), IsOk()) << name;
  }
  for (const char* name : {"", "..", "a/b", "-rf", "a b", "a;b", "$(x)", "a\nb", "a\xFF"}) {
    EXPECT_THAT(CheckName("name", name), StatusIs(kInvalidArgument)) << name;
  }
}

TEST(Printable, EscapesWhatCouldDriveATerminal) {
  EXPECT_EQ(Printable("é\n\x1b[2J\r\xFF"), "é\n\\x1b[2J\\x0d\\xff");
}

TEST(Printable, KeepsJoinersButShowsOtherInvisibleCharacters) {
  for (const char* text : {"\U0001F469\u200D\U0001F4BB", "\u0645\u06CC\u200C\u0631\u0648\u0645"}) {
    EXPECT_EQ(Printable(text), text);
  }
  EXPECT_EQ(Printable("a\u200B"), "a\\xe2\\x80\\x8b");
}

TEST(ShellWord, KeepsTextOneWord) {
  EXPECT_EQ(ShellWord("a/b.csv"), "a/b.csv");
  EXPECT_EQ(ShellWord("it's $HOME"), R"('it'\''s $HOME')");
  EXPECT_EQ(ShellWord(""), "''");
}

TEST(ParseNumber, TakesOnlyAWholeFiniteDecimal) {
  EXPECT_EQ(ParseNumber("-1.5e3"), -1500);
  EXPECT_EQ(ParseNumber("+.5"), 0.5);
  for (const char* text : {"", "1,5", "1 000", "12kg", "0x10", "inf", "nan", "1e999", "+-1"}) {
    EXPECT_EQ(ParseNumber(text), std::nullopt) << text;
  }
}

TEST(WithCommas, GroupsByThree) {
  EXPECT_EQ(WithCommas(999), "999");
  EXPECT_EQ(WithCommas(-123456), "-123,456");
  EXPECT_EQ(WithCommas(1000000), "1,000,000");
}

}  // namespace
}  // namespace cleave
