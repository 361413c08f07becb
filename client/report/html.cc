#include "client/report/html.h"

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

#include "core/base/unicode.h"

namespace cleave {
namespace {

constexpr std::string_view kStyle = R"css(
* { box-sizing: border-box }
body { margin: 0 auto; max-width: 960px; padding: 32px 20px 48px; color: #1c2733; background: #fff;
  font: 16px/1.5 system-ui, sans-serif; overflow-wrap: anywhere }
h1 { margin: 0; font-size: 1.9em; line-height: 1.2 }
h2 { margin: 36px 0 8px; padding-top: 16px; border-top: 1px solid #d9e0e7; font-size: 1.25em }
p { margin: 8px 0; max-width: 46em }
header p, figcaption, dt, th, .tile small { color: #526170 }
.tiles, .charts { display: grid; gap: 16px; margin: 20px 0 }
.tiles { grid-template-columns: repeat(auto-fit, minmax(150px, 1fr)) }
.charts { grid-template-columns: repeat(auto-fill, minmax(min(100%, 340px), 1fr)); gap: 16px 32px }
.tile { padding: 14px 16px; border-radius: 8px; background: #eef3f9 }
.tile b { display: block; font-size: min(1.8em, 6vw); line-height: 1.25; color: #17508f }
.metrics { display: flex; flex-wrap: wrap; gap: 8px 28px; margin: 12px 0 }
.metrics small { display: block; color: #526170 }
figure { display: flex; flex-direction: column; margin: 0;
  break-inside: avoid }
figcaption { font-size: .9em }
figcaption b { display: block; color: #1c2733; font-size: 1.1em }
svg { width: 100%; height: auto; font-size: 12px }
svg text { fill: #526170 }
.scroll { overflow-x: auto; margin: 12px 0 }
img { display: block; margin: auto; max-width: 100% }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: 6px 0 6px 24px; border-bottom: 1px solid #e4e9ee; text-align: right;
  overflow-wrap: normal }
th { font-weight: 500; font-size: .9em }
td { white-space: nowrap }
tr > :first-child { padding-left: 0; text-align: left; white-space: normal }
dl { display: grid; grid-template-columns: minmax(7em, max-content) 1fr; gap: 4px 24px }
dd { margin: 0 }
pre { padding: 12px; border-radius: 8px; background: #f5f7f9; font-size: .85em; white-space: pre-wrap }
@media (max-width: 500px) { th, td { padding-left: 12px } dl { display: block } dd { margin-bottom: 8px } }
)css";

}  // namespace

Html Html::Text(std::string_view text) {
  Html html;
  html.markup_ = absl::StrReplaceAll(
      Printable(text), {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}});
  return html;
}

Html Html::Element(std::string_view tag, const Html& inner) {
  const std::string_view name = tag.substr(0, tag.find(' '));
  Html html;
  html.markup_ = absl::StrCat("<", tag, ">", inner.markup_);
  if (name != "img") absl::StrAppend(&html.markup_, "</", name, ">");
  return html;
}

Html& Html::operator+=(const Html& more) {
  markup_ += more.markup_;
  return *this;
}

Html Paragraph(std::string_view text) { return Html::Element("p", Html::Text(text)); }

Html Section(std::string_view title, const Html& body) {
  if (body.markup().empty()) return {};
  return Html::Element("section", Html::Element("h2", Html::Text(title)) + body);
}

Html FigureTable(const Cells& rows) {
  Html table;
  for (const std::vector<std::string>& row : rows) {
    Html cells;
    for (const std::string& cell : row) {
      cells += Html::Element(&row == rows.data() ? "th" : "td", Html::Text(cell));
    }
    table += Html::Element("tr", cells);
  }
  return Html::Element(R"(div class="scroll")", Html::Element("table", table));
}

Html Facts(const Cells& rows) {
  Html list;
  for (const std::vector<std::string>& row : rows) {
    list += Html::Element("dt", Html::Text(row[0])) + Html::Element("dd", Html::Text(row[1]));
  }
  return Html::Element("dl", list);
}

Html Picture(std::string_view svg, std::string_view description) {
  return Html::Element(absl::StrCat("img alt=\"", Html::Text(description).markup(),
                                    "\" src=\"data:image/svg+xml;base64,", absl::Base64Escape(svg),
                                    "\""));
}

std::string Page(std::string_view title, const Html& body) {
  return absl::StrCat(R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
)",
                      Html::Element("title", Html::Text(title)).markup(), "\n<style>", kStyle,
                      "</style>\n", Html::Element("body", body).markup(), "\n</html>\n");
}

}  // namespace cleave
