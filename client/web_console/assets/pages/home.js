// What waits for a decision, recent jobs, peers' health, drift and stale tables.
import { call } from "../api.js";
import { h } from "../parts/dom.js";
import { duration } from "../parts/format.js";
import { JOB_COLUMNS, noJobs, qualityColumn, waitingTable } from "../parts/jobs.js";
import { live } from "../parts/live.js";
import {
  bullets,
  card,
  empty,
  heading,
  href,
  linkButton,
  notice,
  table,
} from "../parts/widgets.js";
import { peersCard } from "./peers.js";

/** @param {JobSummary[]} jobs */
function waiting(jobs) {
  if (jobs.length > 0) return waitingTable(jobs);
  return empty(
    "Nothing waits for you",
    "Jobs that need your approval, or are paused, appear here.",
  );
}

/** @param {{jobs: JobSummary[]}} page */
function recent({ jobs }) {
  return jobs.length > 0 ? table([...JOB_COLUMNS, ...qualityColumn(jobs)], jobs) : noJobs();
}

/** @param {Alerts} alerts */
function warnings({ drift, stale }) {
  if (drift.length + stale.length === 0) {
    return empty("No drift and no stale tables", "Data is checked whenever a model is used on it.");
  }
  return [
    stale.map((table) =>
      notice(table.expired ? "bad" : "warning", `The table ${table.dataset} is stale`, [
        `It changed ${duration(table.seconds)} ago, and `,
        table.expired ? "no longer scores. " : "its old version still scores. ",
        table.failure || "It is being read.",
      ]),
    ),
    drift.map(({ model, sentences }) => notice("warning", `Drift in ${model}`, bullets(sentences))),
  ];
}

/** @param {View} view */
export function homePage(view) {
  return [
    heading("Home", { about: `What needs the attention of ${view.party.name}.` }),
    card(
      "Waiting for a decision",
      live(view, 2, () => call("waiting", {}), waiting),
    ),
    card(
      "Recent jobs",
      live(view, 2, () => call("jobs", { limit: 6 }), recent),
      linkButton("All jobs", href("jobs"), "quiet"),
    ),
    h(
      "div",
      { class: "pair" },
      peersCard(view),
      card(
        "Drift and stale tables",
        live(view, 5, () => call("alerts", {}), warnings),
      ),
    ),
  ];
}
