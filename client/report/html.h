// Pieces of a page. Text becomes Html only by being escaped, so a name with markup stays text.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cleave {

class Html {
 public:
  Html() = default;

  static Html Text(std::string_view text);
  // `tag` is ours, and may have attributes: `p class="lead"`.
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

// As an image, in which nothing runs.
Html Picture(std::string_view svg, std::string_view description);

// A whole file, which loads nothing and runs nothing.
std::string Page(std::string_view title, const Html& body);

}  // namespace cleave
