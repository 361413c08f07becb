// One job: its progress and curves while it runs, and then its report.
import { call } from "../api.js";
import { h } from "../parts/dom.js";
import { count, moment } from "../parts/format.js";
import { confirmChange } from "../parts/forms.js";
import { reportNode, stateBadge } from "../parts/jobs.js";
import { live } from "../parts/live.js";
import {
  bullets,
  button,
  card,
  facts,
  heading,
  href,
  linkButton,
  notice,
} from "../parts/widgets.js";
import { askToCompare } from "./compare.js";
import { askToDeploy } from "./deploy.js";

/** @param {Job} job */
function askToCancel(job) {
  confirmChange("Cancel this job?", {
    content: h("p", {}, `${job.name} stops at every party, and cannot be resumed.`),
    submit: "Cancel the job",
    danger: true,
    action: async () => `${job.name} is ${(await call("cancel", { job: job.job })).state}.`,
  });
}

/** @param {Job} job */
function askToResume(job) {
  confirmChange("Resume this job?", {
    content: h("p", {}, "It goes on from the latest checkpoint that every party holds."),
    submit: "Resume the job",
    action: () => call("resume", { job: job.job }).then(() => `Resumed ${job.name}.`),
  });
}

/** @param {Job} job */
function actions(job) {
  return [
    !job.leads && !job.awaits_decision && linkButton("What it asks", href("review", job.job)),
    button("Compare", () => askToCompare(job)),
    !job.ended && button("Cancel", () => askToCancel(job), "danger"),
    job.leads && job.state === "paused" && button("Resume", () => askToResume(job), "primary"),
    job.leads && job.has_model && button("Deploy", () => askToDeploy({ job }), "primary"),
  ];
}

/** @param {Job} job */
function standing(job) {
  if (job.awaits_decision) {
    const review = linkButton("Review", href("review", job.job), "primary");
    return notice("warning", "This waits for your decision", `${job.leader} has asked.`, review);
  }
  if (job.needs_approval) {
    const advice = "The job starts as soon as its owner approves it.";
    return notice("warning", `Waiting for the approval of ${job.waiting_for}`, advice);
  }
  switch (job.state) {
    case "waiting":
      return notice("warning", `Waiting for ${job.waiting_for}`, job.reason);
    case "queued":
      return notice("neutral", "Queued behind other jobs", job.reason);
    case "paused":
      return notice("warning", `Paused until ${job.leader} resumes it`, job.reason);
    case "failed":
      return notice("bad", "This job failed", job.reason);
    case "cancelled":
      return notice("neutral", "This job was cancelled", job.reason);
    default:
      return !job.ended && progress(job);
  }
}

/** @param {Job} job */
function progress({ state, progress: { done, total, epoch, epochs, trial, phase } }) {
  let doing = state === "aligning" ? "Finding the people that every party holds" : "Starting";
  if (state === "training")
    doing = epoch > 0 ? `Epoch ${count(epoch)} of ${count(epochs)}` : "Training";
  if (phase) doing = `Fitting ${phase}`;
  if (trial) doing = `${doing}, of a further model that judges the first: ${trial}`;
  const known = total > 0 && state !== "starting";
  return card("Progress", [
    h("p", { class: "spread" }, doing, known && h("b", {}, `${Math.floor((100 * done) / total)}%`)),
    h("progress", { "aria-label": "Progress", max: known && total, value: known && done }),
  ]);
}

/** @param {Job} job */
function details(job) {
  return facts([
    ["Purpose", job.purpose],
    ["Led by", job.leader],
    ["Partners", job.partners.join(", ")],
    ["Started", moment(job.started)],
    ["Ended", job.ended && moment(job.ended)],
    ["Protection", job.protection],
    ["Rows", job.rows],
  ]);
}

/** @param {Job} job */
function describe(job) {
  return [
    heading([job.name, stateBadge(job)], {
      back: ["Jobs", href("jobs")],
      about: `${job.job}, led by ${job.leader}`,
      actions: actions(job),
    }),
    standing(job),
    job.deleted && notice("neutral", "Your part of this model has been deleted"),
    job.drift.length > 0 && notice("warning", "Your data has drifted", bullets(job.drift)),
    h(
      "div",
      { class: "report stack" },
      job.report.map((node) => reportNode(node)),
    ),
    card("About this job", details(job)),
  ];
}

/** @param {View} view */
export function jobPage(view) {
  return live(view, 1, () => call("job", { job: view.path[0] ?? "" }), describe);
}
