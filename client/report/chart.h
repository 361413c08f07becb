// Line and bar charts, as inline SVG.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "client/report/html.h"

namespace cleave {

struct Series {
  enum class Style : uint8_t { kLine, kDots, kBars, kReference };

  // For the legend, if it is not empty.
  std::string name;
  std::vector<std::pair<double, double>> points;
  Style style = Style::kLine;
};

struct Chart {
  // Nothing if it has no finite point.
  Html Figure() const;

  std::string title;
  std::string caption;
  std::string x_name;
  std::string y_name;
  std::vector<Series> series;
  // Whether the x axis has whole numbers, such as epochs.
  bool whole_x = false;
};

// Horizontal bars, each with a name.
struct BarChart {
  // Nothing if it has no bars.
  Html Figure() const;

  std::string title;
  std::string caption;
  std::vector<std::pair<std::string, double>> bars;
};

// Lays `figures` out side by side. Nothing if there are none.
Html Figures(const Html& figures);

}  // namespace cleave
