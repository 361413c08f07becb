#include "tests/fuzz/files.h"

#include <fstream>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "zip.h"

#include "core/data/events/summariser.h"
#include "core/data/profile.h"
#include "core/data/sources/remote.h"
#include "core/party/card.h"
#include "core/party/certificate.h"
#include "core/party/config.h"
#include "tests/fuzz/binary_tables.h"
#include "tests/support/checks.h"

namespace cleave {
namespace {

constexpr std::string_view kBetweenParts = "\n-part-\n";

Path FileWith(std::string_view contents) {
  static const Scratch kScratch;
  const Path file = kScratch.folder() / "input";
  std::ofstream(file, std::ios::binary) << contents;
  return file;
}

std::string Zipped(std::span<const char* const> names, std::string_view parts) {
  const Path file = FileWith("");
  zip_t* const archive = zip_open(file.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
  const std::vector<std::string_view> contents = absl::StrSplit(parts, kBetweenParts);
  for (size_t i = 0; i < std::min(names.size(), contents.size()); ++i)
    zip_file_add(archive, names[i],
                 zip_source_buffer(archive, contents[i].data(), contents[i].size(), 0), 0);
  zip_close(archive);
  return Must(ReadFile(file));
}

}  // namespace

std::vector<std::string> TableSeeds() {
  std::vector<std::string> seeds = {
      "id,a,b\n1,2.5,x\n2,NA,\"y,\nz\"\n",
      "\xEF\xBB\xBFTitle;;\r\n\r\nID;Day;Sum;\r\n007;31.01.2031;1.234,5;\r\n",
      "id;Day;Sum\r8;1.2.31 10:30;-inf\r",
      "sep=|\nid|ok|n\n1|yes|1 000\n1|No|Zo\xEB\n",
      std::string("\xFF\xFEi\0d\0\t\0x\0\n\0a\0\t\0\x31\0", 18),
      "id\tat\n1\t2031-01-31T10:00:00+01:00\n\tJan 3, 2031\n",
      "id,rate,debt\n1.0,12%,\"($1,200)\"\n2.0,3.5%,$5\n",
      "{\"id\": 1, \"a\": 2.5, \"b\": {\"c\": true}}\n{\"id\": \"2\", \"a\": null}\n",
      Zipped(std::array{"table.csv"}, "id,a\n1,2\n")};
  std::ranges::move(BinaryTableSeeds(), std::back_inserter(seeds));
  return seeds;
}

absl::Status RunTable(std::string_view input) {
  ABSL_ASSIGN_OR_RETURN(const Dataset dataset,
                        Dataset::Read("t", FileWith(input), {.repeats = Repeats::kLast}));
  const Table& table = dataset.table();
  for (size_t i = 0; i < table.names().size(); ++i) {
    if (Profile(table.column(i)).gaps > table.rows())
      return absl::InternalError("more gaps than rows");
  }
  dataset.Fingerprint();
  const int64_t counted =
      std::ssize(dataset.rows_by_key()) + dataset.blank_rows() + std::ssize(dataset.dropped_rows());
  return counted == table.rows() ? absl::OkStatus()
                                 : absl::InternalError("rows are neither used nor counted");
}

std::vector<std::string> WorkbookSeeds() {
  return {
      absl::StrJoin({R"(<workbook><workbookPr date1904="1"/><sheet name="a" id="r1"/></workbook>)",
                     R"(<Relationships><Relationship Id="r1" Target="sheet.xml"/></Relationships>)",
                     R"(<sst><si><t>id</t></si><si><r><t>da</t></r><r><t>y</t></r></si></sst>)",
                     R"(<styleSheet><numFmts><numFmt numFmtId="164" formatCode="0000"/></numFmts>
<cellXfs><xf numFmtId="164"/><xf numFmtId="14"/></cellXfs></styleSheet>)",
                     R"(<worksheet><sheetData>
<row r="1"><c r="A1" t="s"><v>0</v></c><c r="B1" t="s"><v>1</v></c></row>
<row r="3"><c r="A3" s="0"><v>7</v></c><c r="B3" s="1"><v>40000.5</v></c></row>
<row><c t="inlineStr"><is><t>x</t></is></c><c t="e"><v>#N/A</v></c></row>
</sheetData></worksheet>)"},
                    kBetweenParts)};
}

absl::Status RunWorkbook(std::string_view input) {
  constexpr std::array kParts = {"xl/workbook.xml", "xl/_rels/workbook.xml.rels",
                                 "xl/sharedStrings.xml", "xl/styles.xml", "xl/sheet.xml"};
  return RunTable(Zipped(kParts, input));
}

std::vector<std::string> EventSeeds() {
  return {"id,at,sum,kind\n1,2021-01-31,5,a\n1,2021-03-01 10:00,NA,b\n2,2020-12-24,-1.5,a\n",
          "id;at;sum\n1;31.01.2021;1,5\n2;01.02.2021;2\n"};
}

absl::Status RunEvents(std::string_view input) {
  ABSL_ASSIGN_OR_RETURN(const Dataset dataset,
                        Dataset::Read("t", FileWith(input), {.events = "at"}));
  std::vector<std::pair<Column, ColumnType>> columns;
  columns.reserve(dataset.table().names().size());
  for (size_t i = 0; i < dataset.table().names().size(); ++i)
    columns.emplace_back(dataset.table().column(i), InferType(dataset.table().column(i)));
  std::vector<std::string> notes;
  ABSL_ASSIGN_OR_RETURN(const auto events,
                        EventSummariser::Of(dataset, ChooseEventFeatures(dataset, columns, notes)));
  return events->Sample().status();
}

std::vector<std::string> SettingsSeeds() {
  return {R"(name: bank
advertise: ["a:1", "[::1]:2"]
http: "127.0.0.1:80"
memory: 4GB
limits: {ids: 5M}
protect: {level: sealed, label_budget: 3}
replication: {listen: "b:3", max_lag: 90s}
workers: {count: 2, hosts: [a, b], launcher: srun --exact}
)",
          FormatCard({.name = "bank",
                      .address = "a:1",
                      .certificate = Must(MakeIdentity("bank")).certificate,
                      .replicas = {"b:2"}}),
          R"({id: [a, b], id-rule: [strip-zeros, sha256], events: at, windows: [30d, all]})",
          "s3://bucket/key"};
}

absl::Status RunSettings(std::string_view input) {
  const Path file = FileWith(input);
  const auto options = [&]() -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(const Json document, ParseDocument(input));
    ABSL_ASSIGN_OR_RETURN(const TableOptions read, TableOptions::FromJson(document));
    if (TableOptions::FromJson(read.ToJson()).ok()) return absl::OkStatus();
    return absl::InternalError("its stored form cannot be read");
  };
  const std::array outcomes = {ReadConfig(file).status(), ReadCard(file).status(), options(),
                               IsRemote(input) ? CheckSource(input, {}) : Invalid("no URL")};
  for (const absl::Status& outcome : outcomes) {
    if (outcome.ok() || absl::IsInternal(outcome)) return outcome;
  }
  return outcomes[0];
}

}  // namespace cleave
