// The people that each peer has trained on, predicted and scored in one month.
import { call } from "../api.js";
import { accountHeading, download, filters } from "../parts/account.js";
import { columnChart } from "../parts/charts.js";
import { h } from "../parts/dom.js";
import { count, day } from "../parts/format.js";
import { field, select } from "../parts/forms.js";
import { live } from "../parts/live.js";
import { aside, button, card, empty, href, table } from "../parts/widgets.js";

const MONTH = new Intl.DateTimeFormat("en-GB", { month: "long", year: "numeric", timeZone: "UTC" });
const MOST_LINES = 200;

/** @returns {[string, string][]} The last three years', newest first, each with its name. */
function months() {
  const now = new Date();
  return Array.from({ length: 36 }, (_, back) => {
    const first = new Date(Date.UTC(now.getUTCFullYear(), now.getUTCMonth() - back));
    return [first.toISOString().slice(0, 7), MONTH.format(first)];
  });
}

/**
 * @param {string} month
 * @param {UsageLine[]} lines
 */
function chart(month, lines) {
  const [year = 0, number = 0] = month.split("-").map(Number);
  const length = new Date(Date.UTC(year, number, 0)).getUTCDate();
  const days = Array.from({ length }, (_, at) => `${month}-${`${at + 1}`.padStart(2, "0")}`);
  /** @param {(line: UsageLine) => number} figure */
  const daily = (figure) =>
    days.map((date) =>
      lines.reduce((sum, line) => sum + (line.day === date ? figure(line) : 0), 0),
    );
  return columnChart({
    title: "People a day",
    labels: days.map(day),
    series: [
      { name: "Trained on", values: daily((line) => line.trained) },
      { name: "Predicted", values: daily((line) => line.predicted) },
      { name: "Scored", values: daily((line) => line.scored + line.private_lookups) },
    ],
    height: 160,
  });
}

/** @type {["trained" | "predicted" | "scored", string][]} */
const USES = [
  ["trained", "Trained on"],
  ["predicted", "Predicted"],
  ["scored", "Scored"],
];

/** @type {Column<UsageTotal>} */
const PRIVATE = {
  title: "Private lookups",
  kind: "number",
  cell: (row) => count(row.private_lookups),
};

/** @param {UsageTotal[]} totals */
function byPeer(totals) {
  /** @type {Column<UsageTotal>[]} */
  const figures = USES.map(([use, title]) => ({
    title,
    kind: "number",
    cell: (row) => count(row[use]),
  }));
  return table([{ title: "Peer", cell: (row) => row.peer }, ...figures, PRIVATE], totals);
}

/** @param {UsageLine[]} lines */
function byDay(lines) {
  /** @type {Column<UsageLine>[]} */
  const figures = USES.map(([use, title]) => ({
    title,
    kind: "number",
    cell: (row) => [
      count(row[use]),
      row[use] > 0 && aside(`${count(row[`${use}_distinct`])} distinct`),
    ],
  }));
  /** @type {Column<UsageLine>[]} */
  const names = [
    { title: "Day", cell: (row) => h("time", {}, day(row.day)) },
    { title: "Peer", cell: (row) => [row.peer, aside(row.dataset)] },
    { title: "Model", cell: (row) => h("a", { href: href("job", row.model) }, row.model) },
  ];
  return [
    table([...names, ...figures, PRIVATE], lines.slice(-MOST_LINES).reverse()),
    lines.length > MOST_LINES && aside(`The download has all ${count(lines.length)} lines.`),
  ];
}

/** @param {View} view */
export function usagePage(view) {
  const choices = months();
  const month = view.query.get("month") ?? new Date().toISOString().slice(0, 7);
  const save = async () =>
    download(`usage-${month}.csv`, [(await call("usage-file", { month })).csv]);
  /** @param {Usage} usage */
  const show = ({ days, totals }) => {
    if (days.length === 0) {
      const advice =
        "People are counted here when a peer trains, predicts or scores with your data.";
      return h("section", { class: "card" }, empty("No usage in this month", advice));
    }
    return [
      card("By peer", [chart(month, days), byPeer(totals)], button("Download CSV", save)),
      card("By day and model", byDay(days)),
    ];
  };
  return [
    accountHeading("usage"),
    filters("usage", field("Month", select("month", choices, month))),
    live(view, 10, () => call("usage", { month }), show),
  ];
}
