#include "core/data/csv.h"

#include "absl/strings/str_join.h"

#include "core/base/status.h"
#include "tests/support/tables.h"

namespace cleave {
namespace {

// "name,age|00123:Zoë,31|..."
std::string Flattened(const Dataset& dataset) {
  const Table& table = dataset.table();
  std::string text = absl::StrJoin(table.names(), ",");
  for (int64_t row = 0; row < table.rows(); ++row) {
    absl::StrAppend(&text, "|", dataset.Id(row));
    for (size_t column = 0; column < table.names().size(); ++column) {
      absl::StrAppend(&text, column == 0 ? ":" : ",", table.Cell(column, row));
    }
  }
  return text;
}

TEST(Dataset, ReadsOrdinaryExportsAlikeAndKeepsIdsAsText) {
  const struct {
    const char* name;
    const char* csv;
  } cases[] = {
      {"plain", "id,name,age\n00123,Zoë,31\n1234567890123456789,Al,\n"},
      {"no final newline", "id,name,age\n00123,Zoë,31\n1234567890123456789,Al,"},
      {"Excel", "\xEF\xBB\xBFID,name,age\r\n00123,Zoë,31\r\n1234567890123456789,Al,\r\n,,\r\n"},
      {"old Mac", "id,name,age\r00123,Zoë,31\r1234567890123456789,Al,\r"},
      {"Windows-1252", "id,name,age\n00123,Zo\xEB,31\n1234567890123456789,Al,\n"},
      {"semicolons", "id;name;age\n00123;Zoë;31\n1234567890123456789;Al;\n"},
      {"declared separator", "sep=;\r\nid;name;age\n00123;Zoë;31\n1234567890123456789;Al;\n"},
      {"combining accent", "id,name,age\n00123,Zoe\u0308,31\n1234567890123456789,Al,\n"},
      {"tabs", "id\tname\tage\n00123\tZoë\t31\n1234567890123456789\tAl\t\n"},
      {"quotes", "\"id\",\"name\",\"age\"\n\"00123\",\"Zoë\",31\n1234567890123456789,Al,\"\"\n"},
      {"spaces", "id, name , age\n 00123 , Zoë, 31\n1234567890123456789,Al, \n"},
      {"blank lines", "\n\nid,name,age\n\n00123,Zoë,31\n  \n1234567890123456789,Al,\n\n"},
      {"pandas index", ",id,name,age\n0,00123,Zoë,31\n1,1234567890123456789,Al,\n"},
      {"trailing separator", "id,name,age,\n00123,Zoë,31,\n1234567890123456789,Al,,\n"},
      {"id last", "name,age,id\nZoë,31,00123\nAl,,1234567890123456789\n"},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    EXPECT_EQ(Flattened(Must(DatasetOf(c.csv))), "name,age|00123:Zoë,31|1234567890123456789:Al,");
  }
}

TEST(Dataset, SaysWhereAFileIsWrong) {
  const struct {
    const char* csv;
    const char* want;
  } cases[] = {
      {"", "table.csv: it is empty"},
      {"id,a\n", "a header but no rows"},
      {"key,a\n1,2\n", "no id column \"id\""},
      {"Loans,\nid,a\n1,2\n", "The header must be the first line"},
      {"sep=,\nid,a\n1,2,3\n", "line 3 has 3 values"},
      {"id,a,a\n1,2,3\n", "columns 2 and 3 are both named \"a\""},
      {"id,a\n,2\n", "column \"id\" is empty"},
      {"\nid,a\n1,\"x\ny\"\n\n2,3,4\n", "line 6 has 3 values, but the header names 2"},
      {"id,a\n1,\"x\ny\"\n\n7,a\n2,b\n7,c\n", "line 7: the id \"7\" is repeated from line 5"},
      {"id,a\n1,\"open\n2,b\n3,c\n4,d\n", "line 2: a quote opens here"},
      {"id,a\n1,a\n2,\"open\n3,c\n", "line 3: a quote opens here"},
      {"id,a\n1,\"open\n2,b\n3,c\n4,shut\"\n5,e\n", "line 2: a quote opens here"},
      {"PK\x03\x04...", "workbook"},
  };
  for (const auto& c : cases) {
    EXPECT_THAT(DatasetOf(c.csv).status(), StatusIs(kInvalidArgument, HasSubstr(c.want))) << c.csv;
  }
}

TEST(Dataset, TellsAPeerNeitherThePathNorTheId) {
  const absl::Status status = DatasetOf("id,a\nsecret,1\nsecret,2\n").status();
  EXPECT_EQ(PeerMessage(status), "dataset \"people\" has repeated ids. It needs one row for each.");
}

TEST(Dataset, OrdersIdsAsBytesAndCountsBlankOnes) {
  const Dataset dataset = Must(DatasetOf("id,a\n9,x\n,x\né,x\n10,x\n,x\nZ,x\n"));
  EXPECT_THAT(dataset.rows_by_id(), ElementsAre(3, 0, 5, 2));
  EXPECT_THAT(dataset.notes(), ElementsAre("Left out for a blank id: 2 rows."));
}

TEST(AppendCsvLine, WritesWhatReadsBack) {
  std::string csv = "id,a,b\n";
  AppendCsvLine(std::vector<std::string>{"1,2", "say \"hi\"", "two\nlines"}, csv);
  EXPECT_EQ(Flattened(Must(DatasetOf(csv))), "a,b|1,2:say \"hi\",two\nlines");
}

}  // namespace
}  // namespace cleave
