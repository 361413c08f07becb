// Two jobs side by side: their figures in one table, and their reports section by section.
import { call } from "../api.js";
import { h } from "../parts/dom.js";
import { moment } from "../parts/format.js";
import { dialog, field, form, input, textOf } from "../parts/forms.js";
import { jobLink, jobPicker, reportNode, stateBadge } from "../parts/jobs.js";
import { live } from "../parts/live.js";
import { button, card, heading, href, table } from "../parts/widgets.js";

/** @param {JobSummary} job */
export async function askToCompare(job) {
  const { jobs } = await call("jobs", { limit: 50 });
  const others = jobs.filter((other) => other.job !== job.job);
  dialog("Compare with another job", (close) =>
    form({
      content: [
        others.length > 0 && field("A recent job", jobPicker(others)),
        field(others.length > 0 ? "Or any job's id" : "A job's id", input("id")),
      ],
      submit: "Show side by side",
      beside: button("Back", close),
      action: async (values) => {
        const other = await call("job", { job: textOf(values, "id") || textOf(values, "job") });
        location.hash = href("compare", job.job, other.job);
      },
    }),
  );
}

/** @param {Job[]} jobs */
function figures(jobs) {
  /** @typedef {[string, (job: Job) => Content]} Row */
  const titles = new Set(jobs.flatMap((job) => job.metrics.map(({ title }) => title)));
  /** @type {Row[]} */
  const rows = [
    ["Job", jobLink],
    ["State", stateBadge],
    ["Started", (job) => moment(job.started)],
    ["Protection", (job) => job.protection || "–"],
  ];
  for (const title of titles) {
    rows.push([title, (job) => job.metrics.find((metric) => metric.title === title)?.text ?? "–"]);
  }
  /** @type {Column<Row>[]} */
  const columns = jobs.map((job) => ({ title: job.name, cell: ([, of]) => of(job) }));
  return table([{ title: "Figure", cell: ([name]) => h("b", {}, name) }, ...columns], rows);
}

/**
 * The contents of each section of a job's report, by the section's title.
 * @param {Job} job
 */
function sectionsOf(job) {
  /** @type {Map<string, TreeNode[]>} */
  const sections = new Map();
  for (const node of job.report) {
    if (typeof node === "string" || node.tag !== "section") continue;
    const [title, ...content] = node.children;
    if (typeof title === "object") sections.set(String(title.children[0]), content);
  }
  return sections;
}

/** @param {Job[]} jobs */
function sideBySide(jobs) {
  const reports = jobs.map((job) => ({ job, sections: sectionsOf(job) }));
  const titles = new Set(reports.flatMap(({ sections }) => [...sections.keys()]));
  const cards = [...titles].map((title) => {
    const halves = reports.map(({ job, sections }) =>
      h(
        "div",
        { class: "report" },
        h("h3", {}, `${job.name} · ${job.job}`),
        sections.get(title)?.map((node) => reportNode(node)) ?? h("p", {}, "Nothing to show."),
      ),
    );
    return card(title, h("div", { class: "pair" }, halves));
  });
  return [card("At a glance", figures(jobs)), cards];
}

/** @param {View} view */
export function comparePage(view) {
  const load = () => Promise.all([0, 1].map((at) => call("job", { job: view.path[at] ?? "" })));
  return [
    heading("Two jobs side by side", {
      back: ["Jobs", href("jobs")],
      about: "Each job is measured on its own held-out rows, so a small difference may be chance.",
    }),
    live(view, 2, load, sideBySide),
  ];
}
