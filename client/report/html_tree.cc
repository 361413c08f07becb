#include "client/report/html_tree.h"

#include <string>
#include <string_view>

#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"

// Html is well formed, and its text has none of < > and ", so those always belong to a tag.
namespace cleave {
namespace {

// Removes and returns what comes before the first of `ends`.
std::string TakeUntil(std::string_view& markup, std::string_view ends) {
  const std::string taken(markup.substr(0, markup.find_first_of(ends)));
  markup.remove_prefix(taken.size());
  return absl::StrReplaceAll(taken,
                             {{"&amp;", "&"}, {"&lt;", "<"}, {"&gt;", ">"}, {"&quot;", "\""}});
}

Json TakeAttributes(std::string_view& markup) {
  Json attributes = Json::object();
  while (absl::ConsumePrefix(&markup, " ")) {
    const std::string name = TakeUntil(markup, "=>");
    if (!absl::ConsumePrefix(&markup, "=\"")) continue;
    attributes[name] = TakeUntil(markup, "\"");
    absl::ConsumePrefix(&markup, "\"");
  }
  absl::ConsumePrefix(&markup, ">");
  return attributes;
}

// Removes the nodes up to the closing tag of their parent, and that tag.
Json TakeNodes(std::string_view& markup) {
  Json nodes = Json::array();
  while (!markup.empty() && !markup.starts_with("</")) {
    if (absl::ConsumePrefix(&markup, "<")) {
      Json& element = nodes.emplace_back(Json{{"tag", TakeUntil(markup, " >")}});
      element["attributes"] = TakeAttributes(markup);
      element["children"] = TakeNodes(markup);
    } else {
      nodes.push_back(TakeUntil(markup, "<"));
    }
  }
  TakeUntil(markup, ">");
  absl::ConsumePrefix(&markup, ">");
  return nodes;
}

}  // namespace

Json HtmlTree(const Html& html) {
  std::string_view markup = html.markup();
  return TakeNodes(markup);
}

}  // namespace cleave
