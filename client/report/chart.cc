#include "client/report/chart.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "absl/strings/str_format.h"

#include "core/base/text.h"

namespace cleave {
namespace {

// The plot's edges, in a picture of 400 by 290.
constexpr double kLeft = 58;
constexpr double kRight = 386;
constexpr double kTop = 28;
constexpr double kBottom = 246;
constexpr const char* kColours[] = {"#1f66b3", "#d1701a"};

struct Axis {
  void Include(double value) {
    low = std::min(low, value);
    high = std::max(high, value);
  }

  // Widens it to round numbers, about five steps apart.
  void Round(double least_step) {
    const double span = high > low ? high - low : std::max(std::abs(high), 1.0);
    step = std::pow(10, std::floor(std::log10(span / 5)));
    for (const double factor : {2.0, 2.5, 2.0}) {
      if (span / step > 6) step *= factor;
    }
    step = std::max(step, least_step);
    low = step * std::floor(low / step + 1e-9);
    high = std::max(step * std::ceil(high / step - 1e-9), low + step);
  }

  std::vector<double> Ticks() const {
    std::vector<double> ticks(std::lround((high - low) / step) + 1);
    for (size_t i = 0; i < ticks.size(); ++i) {
      ticks[i] = step * (std::round(low / step) + static_cast<double>(i)) + 0.0;
    }
    return ticks;
  }

  double At(double value) const { return start + (end - start) * (value - low) / (high - low); }

  double start;
  double end;
  double low = std::numeric_limits<double>::infinity();
  double high = -low;
  double step = 1;
};

Html Label(double x, double y, std::string_view attributes, std::string_view text) {
  return Html::Element(absl::StrFormat(R"(text x="%.1f" y="%.1f" %s)", x, y, attributes),
                       Html::Text(text));
}

Html Stroke(std::string_view path, std::string_view colour, std::string_view attributes = "") {
  return Html::Element(
      absl::StrFormat(R"(path d="%s" fill="none" stroke="%s" %s)", path, colour, attributes));
}

Html Grid(const Axis& x, const Axis& y, const Chart& chart) {
  constexpr std::string_view kMiddle = R"(text-anchor="middle")";
  Html grid;
  for (const double tick : y.Ticks()) {
    grid += Stroke(absl::StrFormat("M%g %.1fH%g", kLeft, y.At(tick), kRight), "#e4e9ee");
    grid += Label(kLeft - 6, y.At(tick) + 4, R"(text-anchor="end")", absl::StrFormat("%.4g", tick));
  }
  for (const double tick : x.Ticks()) {
    grid += Label(x.At(tick), kBottom + 17, kMiddle, absl::StrFormat("%.6g", tick));
  }
  return grid + Label((kLeft + kRight) / 2, kBottom + 36, kMiddle, chart.x_name) +
         Label(-(kTop + kBottom) / 2, 12, R"x(text-anchor="middle" transform="rotate(-90)")x",
               chart.y_name);
}

Html Draw(const Series& series, const Axis& x, const Axis& y, std::string_view colour) {
  std::string line;
  std::string dots;
  std::string bars;
  // Thins the series to about 1,000 points. A picture shows no more, and a job may have a million
  // epochs.
  const size_t stride = 1 + series.points.size() / 1000;
  for (size_t i = (series.points.size() - 1) % stride; i < series.points.size(); i += stride) {
    const double left = x.At(series.points[i].first);
    const double top = y.At(series.points[i].second);
    absl::StrAppendFormat(&line, "%s%.1f %.1f", line.empty() ? "M" : "L", left, top);
    absl::StrAppendFormat(&dots, "M%.1f %.1fh0", left, top);
    absl::StrAppendFormat(&bars, "M%.1f %.1fV%g", left, top, kBottom);
  }
  if (series.style == Series::Style::kReference)
    return Stroke(line, "#8c99a6", R"(stroke-dasharray="4 4")");
  if (series.style == Series::Style::kBars) return Stroke(bars, colour, R"(stroke-width="8")");
  Html drawn = Stroke(line, colour, R"(stroke-width="2" stroke-linejoin="round")");
  if (series.style == Series::Style::kDots || series.points.size() == 1) {
    drawn += Stroke(dots, colour, R"(stroke-width="7" stroke-linecap="round")");
  }
  return drawn;
}

Html Captioned(std::string_view title, std::string_view caption, const Html& picture,
               double height) {
  return Html::Element(
      "figure",
      Html::Element("figcaption", Html::Element("b", Html::Text(title)) + Html::Text(caption)) +
          Html::Element(absl::StrFormat(R"(svg role="img" viewBox="0 0 400 %g")", height),
                        Html::Element("title", Html::Text(title)) + picture));
}

}  // namespace

Html Chart::Figure() const {
  std::vector<Series> shown = series;
  Axis x = {kLeft, kRight};
  Axis y = {kBottom, kTop};
  for (Series& own : shown) {
    std::erase_if(own.points,
                  [](const auto& point) { return !std::isfinite(point.first + point.second); });
    for (const auto& [across, up] : own.points) {
      x.Include(across);
      y.Include(up);
    }
    if (own.style == Series::Style::kBars) y.Include(0);
  }
  std::erase_if(shown, [](const Series& own) { return own.points.empty(); });
  if (shown.empty()) return {};
  x.Round(whole_x ? 1 : 0);
  y.Round(std::abs(y.high) * 1e-3);
  Html picture = Grid(x, y, *this);
  for (size_t i = 0; i < shown.size(); ++i) {
    const char* const colour = kColours[i % std::size(kColours)];
    picture += Draw(shown[i], x, y, colour);
    if (shown[i].name.empty()) continue;
    const double left = kLeft + 110 * static_cast<double>(i);
    picture += Stroke(absl::StrFormat("M%g 10h16", left), colour, R"(stroke-width="3")");
    picture += Label(left + 22, 14, "", shown[i].name);
  }
  return Captioned(title, caption, picture, 290);
}

Html BarChart::Figure() const {
  if (bars.empty()) return {};
  constexpr double kPitch = 22;
  Axis x = {150, 335};
  x.Include(0);
  for (const auto& [name, value] : bars) x.Include(std::isfinite(value) ? value : 0);
  x.high = std::max(x.high, x.low + 1e-300);
  Html picture;
  double y = 0;
  for (const auto& [name, value] : bars) {
    y += kPitch;
    picture += Label(x.start - 8, y, R"(text-anchor="end")", Shortened(name, 18));
    picture += Stroke(
        absl::StrFormat("M%.1f %gH%.1f", x.At(0), y - 4, x.At(std::isfinite(value) ? value : 0)),
        kColours[value < 0 ? 1 : 0], R"(stroke-width="14")");
    picture += Label(398, y, R"(text-anchor="end")", absl::StrFormat("%.3g", value));
  }
  return Captioned(title, caption, picture, y + kPitch / 2);
}

Html Figures(const Html& figures) {
  return figures.markup().empty() ? figures : Html::Element(R"(div class="charts")", figures);
}

}  // namespace cleave
