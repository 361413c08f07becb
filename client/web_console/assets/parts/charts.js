// Bar charts of counts over time, and of effects. A job's charts come from client/report/.
import { h, svg } from "./dom.js";
import { count, shortCount } from "./format.js";

/**
 * A round number of at least `most`, whose half is whole.
 * @param {number} most
 */
function axisTop(most) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(most, 1)));
  return unit * ([2, 4, 6, 8].find((step) => step * unit >= most) ?? 10);
}

/**
 * Stacked columns. The chart stretches to its container, and its text keeps its size.
 * @param {object} chart
 * @param {string} chart.title
 * @param {string[]} chart.labels One for each column. The axis shows the first, middle and last.
 * @param {{name: string, values: number[]}[]} chart.series At most three.
 * @param {number} chart.height
 */
export function columnChart({ title, labels, series, height }) {
  /** @type {(column: number, layers: number) => number} */
  const sum = (column, layers) =>
    series.slice(0, layers).reduce((total, { values }) => total + (values[column] ?? 0), 0);
  const top = axisTop(Math.max(...labels.map((_, column) => sum(column, series.length))));
  /** @param {number} value */
  const y = (value) => 1 + (height - 2) * (1 - value / top);
  const width = 100 / labels.length;
  const grid = [0, top / 2, top].map((tick) => [
    svg("line", { x1: 0, x2: "100%", y1: y(tick), y2: y(tick) }),
    svg("text", { x: -8, y: y(tick) + 4, "text-anchor": "end" }, shortCount(tick)),
  ]);
  const bars = series.map(({ name, values }, layer) =>
    values.map((value, column) => {
      const size = Math.max(y(0) - y(value), 1.5);
      const box = { x: `${(column + 0.15) * width}%`, y: y(sum(column, layer)) - size };
      const tip = svg("title", {}, `${labels[column]} · ${name}: ${count(value)}`);
      const look = { class: `series-${layer}`, width: `${0.7 * width}%`, height: size };
      return value > 0 && svg("rect", { ...box, ...look }, tip);
    }),
  );
  const marks = [0, labels.length >> 1, labels.length - 1].map((at) => h("span", {}, labels[at]));
  const legend = series.map(({ name }, layer) => h("span", { class: `key series-${layer}` }, name));
  return h(
    "figure",
    { class: "columns" },
    h("figcaption", {}, h("b", {}, title), series.length > 1 && legend),
    svg("svg", { role: "img", "aria-label": title, height }, grid, bars),
    h("div", { class: "marks" }, marks),
  );
}

/**
 * Bars to the right for effects above zero, and to the left for those below.
 * @param {{name: string, effect: number}[]} reasons
 */
export function effectChart(reasons) {
  const most = Math.max(...reasons.map(({ effect }) => Math.abs(effect)), Number.MIN_VALUE);
  const rows = reasons.map(({ name, effect }) => {
    const width = (50 * Math.abs(effect)) / most;
    const bar = svg("rect", {
      class: effect < 0 ? "series-1" : "series-0",
      x: `${effect < 0 ? 50 - width : 50}%`,
      width: `${width}%`,
      y: 4,
      height: 14,
    });
    const zero = svg("line", { x1: "50%", x2: "50%", y1: 0, y2: 22 });
    return [
      h("span", {}, name),
      svg("svg", { height: 22, "aria-hidden": "true" }, zero, bar),
      h("span", { class: "number" }, `${effect > 0 ? "+" : ""}${effect.toFixed(3)}`),
    ];
  });
  return h("div", { class: "effects" }, rows);
}
