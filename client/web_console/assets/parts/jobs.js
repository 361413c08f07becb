// A job's state, lists of jobs, and a job's report, as several pages show them.
import { h, svg } from "./dom.js";
import { capitalised, day, moment } from "./format.js";
import { select } from "./forms.js";
import { aside, badge, empty, href, linkButton, table } from "./widgets.js";

/** @type {Record<string, Tone>} Any other state is active. */
const TONES = {
  done: "good",
  failed: "bad",
  cancelled: "neutral",
  waiting: "warning",
  queued: "neutral",
  paused: "warning",
};

/** @param {JobSummary} job */
export function stateBadge(job) {
  return badge(TONES[job.state] ?? "active", capitalised(job.state));
}

/** @param {JobSummary} job */
export function jobLink(job) {
  return [h("a", { class: "name", href: href("job", job.job) }, job.name), aside(job.job)];
}

/**
 * A form's field `job`.
 * @param {JobSummary[]} jobs
 */
export function jobPicker(jobs) {
  return select(
    "job",
    jobs.map(({ job, name, started }) => [job, `${name} · ${job} · ${day(started)}`]),
  );
}

export function noJobs() {
  const advice = "Jobs that peers run on your data appear here. To lead one of your own, run:";
  return empty("No jobs yet", advice, "cleave -C DIR train job.yaml");
}

/** @type {Column<JobSummary>[]} */
export const JOB_COLUMNS = [
  { title: "Job", cell: jobLink },
  { title: "State", cell: stateBadge },
  { title: "Led by", cell: (job) => job.leader },
  { title: "Started", cell: (job) => h("time", {}, moment(job.started)) },
];

/**
 * Only a leader knows how good a model is, so a partner's list has no such column.
 * @param {JobSummary[]} jobs
 * @returns {Column<JobSummary>[]}
 */
export function qualityColumn(jobs) {
  /** @param {JobSummary} job */
  const cell = ({ headline }) => (headline ? `${headline.title} ${headline.text}` : "–");
  return jobs.some((job) => job.headline) ? [{ title: "Validation", kind: "number", cell }] : [];
}

/** @param {JobSummary} job */
function whyItWaits(job) {
  if (!job.awaits_decision) return `Paused: ${job.reason}`;
  return `${job.leader} asks to ${job.has_model ? "use this model" : "run a job"} on your data.`;
}

/** @param {JobSummary[]} jobs */
export function waitingTable(jobs) {
  return table(
    [
      { title: "Job", cell: jobLink },
      { title: "Why it waits", cell: whyItWaits, kind: "wide" },
      { title: "Started", cell: (job) => h("time", {}, moment(job.started)) },
      {
        title: "Actions",
        kind: "actions",
        cell: (job) =>
          job.awaits_decision
            ? linkButton("Review", href("review", job.job), "primary", job.name)
            : linkButton("Open", href("job", job.job), undefined, job.name),
      },
    ],
    jobs,
  );
}

/**
 * Builds the sections that client/report/ made, which `cleave report` writes to a file.
 * @param {TreeNode} node
 * @param {boolean} inPicture
 * @returns {Content}
 */
export function reportNode(node, inPicture = false) {
  if (typeof node === "string") return node;
  const drawn = inPicture || node.tag === "svg";
  const children = node.children.map((child) => reportNode(child, drawn));
  if (drawn) return svg(node.tag, node.attributes, children);
  const tag = /** @type {keyof HTMLElementTagNameMap} */ (node.tag);
  return h(tag, tag === "section" ? { class: "card" } : node.attributes, children);
}
