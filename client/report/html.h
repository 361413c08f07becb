// Builds HTML pages. Text becomes Html only by being escaped, so a name cannot inject markup.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cleave {

class Html {
 public:
  Html() = default;

  static Html Text(std::string_view text);
  // `tag` is trusted and not escaped. It may have attributes: `p class="lead"`.
  static Html Element(std::string_view tag, const Html& inner = {});

  Html& operator+=(const Html& more);
  friend Html operator+(Html left, const Html& right) { return left += right; }

  const std::string& markup() const { return markup_; }

 private:
  std::string markup_;
};

Html Paragraph(std::string_view text);
// Nothing if `body` is empty.
Html Section(std::string_view title, const Html& body);

using Cells = std::vector<std::vector<std::string>>;

// The first row is the header. The first column holds names, and the others figures.
Html FigureTable(const Cells& rows);
// Each row is a name and its value.
Html Facts(const Cells& rows);

// Embeds `svg` as an <img>, in which no script can run.
Html Picture(std::string_view svg, std::string_view description);

// A complete HTML file, which loads no external resource and runs no script.
std::string Page(std::string_view title, const Html& body);

}  // namespace cleave
