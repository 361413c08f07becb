#include "core/graph/canvas.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

#include "core/base/text.h"
#include "core/base/unicode.h"

namespace cleave {
namespace {

// For an HTML-like label, in which Graphviz also expands \N and the like.
std::string Escaped(std::string_view text) {
  constexpr size_t kLongest = 200;
  return absl::StrReplaceAll(Printable(Shortened(text, kLongest)), {{"&", "&amp;"},
                                                                    {"<", "&lt;"},
                                                                    {">", "&gt;"},
                                                                    {"\"", "&quot;"},
                                                                    {"]", "&#93;"},
                                                                    {"\\", "\\\\"},
                                                                    {"\n", " "}});
}

std::string Label(const std::vector<std::string>& lines, std::string_view ground = "transparent") {
  std::string rows;
  for (const std::string& line : lines) {
    if (line.empty()) continue;
    absl::StrAppend(&rows, "<TR><TD>", rows.empty() ? "<B>" : R"(<FONT POINT-SIZE="9">)",
                    Escaped(line), rows.empty() ? "</B>" : "</FONT>", "</TD></TR>");
  }
  if (rows.empty()) return R"(label="")";
  return absl::StrCat(R"(label=<<TABLE BORDER="0" CELLSPACING="0" CELLPADDING="1" BGCOLOR=")",
                      ground, R"(">)", rows, "</TABLE>>");
}

}  // namespace

Canvas::Canvas(std::string_view title, Direction direction) {
  constexpr std::string_view kFont = R"(fontname="DejaVu Sans")";
  absl::StrAppend(&nodes_, "graph [", kFont,
                  ", fontsize=13, rankdir=", kDirections[static_cast<size_t>(direction)],
                  ", labelloc=", direction == Direction::kBottomToTop ? "b" : "t",
                  ", newrank=true, nodesep=0.35, ranksep=0.25, pad=0.15, ",
                  Label({std::string(title)}), "];\n");
  absl::StrAppend(&nodes_, "node [", kFont, R"(, fontsize=11, shape=box, style="rounded,filled", )",
                  R"(color="#64748b", margin="0.1,0.04", height=0.3];)", "\n");
  absl::StrAppend(&nodes_, "edge [", kFont, R"(, fontsize=10, color="#475569", arrowsize=0.7];)",
                  "\n");
}

Canvas::Node Canvas::Add(NodeStyle style, const std::vector<std::string>& lines) {
  constexpr std::string_view kStyles[] = {
      R"(style=filled, fillcolor="#fef3c7")",
      R"(style=filled, fillcolor="#fffbeb", color="#cbd5e1")",
      R"(fillcolor="#dbeafe")",
      R"(fillcolor="#ffffff")",
      R"(style="rounded,dotted", fontcolor="#64748b")",
      R"(fillcolor="#dcfce7")",
  };
  absl::StrAppend(&nodes_, "n", count_, " [", kStyles[static_cast<size_t>(style)], ", ",
                  Label(lines), "];\n");
  return count_++;
}

void Canvas::Connect(Node from, Node to, EdgeStyle style, const std::vector<std::string>& lines) {
  constexpr std::string_view kStyles[] = {
      "",
      R"(color="#1d4ed8", fontcolor="#1d4ed8", penwidth=2, )",
      // Declared in the same direction as the activations' edge, so that it does not distort the
      // layout.
      R"(color="#b91c1c", fontcolor="#b91c1c", penwidth=2, style=dashed, dir=back, )",
  };
  if (style == EdgeStyle::kError) std::swap(from, to);
  absl::StrAppend(&edges_, "n", from, " -> n", to);
  if (style != EdgeStyle::kWithin) {
    absl::StrAppend(&edges_, " [", kStyles[static_cast<size_t>(style)], Label(lines, "white"), "]");
  }
  edges_ += ";\n";
}

void Canvas::OpenBox(BoxStyle style, const std::vector<std::string>& lines) {
  absl::StrAppend(
      &nodes_, "subgraph cluster_", count_++, " {\ngraph [",
      style == BoxStyle::kParty
          ? R"(style="rounded,filled", fillcolor="#f1f5f9", color="#334155", fontsize=13, )"
          : R"(style="rounded,dashed", color="#64748b", fontsize=10, labeljust=l, )",
      Label(lines), "];\n");
}

void Canvas::CloseBox() { nodes_ += "}\n"; }

std::string Canvas::Dot() const {
  return absl::StrCat("digraph cleave {\n", nodes_, edges_, "}\n");
}

}  // namespace cleave
